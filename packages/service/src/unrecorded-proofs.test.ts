import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { UnrecordedProofs } from "./unrecorded-proofs.ts";

const proof = (sandbox) => ({ sandbox, provedAt: `2030-01-01T00:00:0${sandbox}Z` });

function stage() {
  const root = mkdtempSync(join(tmpdir(), "proofs-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [folder, logged] = [join(root, "kept"), []];
  const note = (_, message) => logged.push(message);
  return { folder, logged, open: () => new UnrecordedProofs(folder, { warn: note, error: note }) };
}

async function drained(proofs, refused = []) {
  const recorded = [];
  const record = async ({ sandbox }) => {
    if (refused.includes(sandbox)) throw new Error("away");
    recorded.push(sandbox);
  };
  await proofs.drain(record).catch(({ message }) => recorded.push(message));
  return recorded;
}

test("another process takes up what one left, in order, until each is recorded", async () => {
  const { folder, logged, open } = stage();
  const first = open();
  for (const name of ["3", "1", "2"]) first.keep(proof(name));
  await first.keep(proof("4")).forget();
  expect(await drained(first)).toEqual([]);
  writeFileSync(join(folder, "damaged.json"), "{");
  const second = open();
  expect(await drained(second, ["1"])).toEqual(["2", "3", "away"]);
  expect(await drained(second)).toEqual(["1"]);
  expect([readdirSync(folder), logged.length]).toEqual([["damaged.json"], 1]);
});

test("one that the disk refuses stays in memory, and is written once it can be", async () => {
  const { folder, open } = stage();
  writeFileSync(folder, "");
  const proofs = open();
  proofs.keep(proof("1")).release();
  expect(await drained(proofs, ["1"])).toEqual(["away"]);
  expect(proofs.inMemoryOnly()).toEqual([proof("1")]);
  rmSync(folder);
  await drained(proofs, ["1"]);
  expect(proofs.inMemoryOnly()).toEqual([]);
  expect(await drained(open())).toEqual(["1"]);
});
