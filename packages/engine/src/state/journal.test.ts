import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { Journal } from "./journal.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, readlinkSync: (path) => fs.readlinkSync(path.replace("/proc", "/absent")) };
});

function journalWithoutProc() {
  const folder = mkdtempSync(join(tmpdir(), "journal-"));
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => {
    platform.mockRestore();
    rmSync(folder, { recursive: true });
  });
  return { folder, journal: new Journal(folder, z.string()) };
}

test("a system without /proc keeps a journal too", () => {
  const { journal } = journalWithoutProc();
  journal.record(["in use"], 60_000);
  journal.record(["left"], 60_000).abandon();
  const swept = [];
  expect(journal.sweep(({ canaries }) => swept.push(...canaries))).toEqual([]);
  expect(swept).toEqual(["left"]);
});

test.each([
  ["what an earlier process with this one's id has left is swept at once", 1, ["listed"]],
  ["what another thread of this process has in use stays", 0, []],
])("%s", (_, earlierByMs, expected) => {
  const { folder, journal } = journalWithoutProc();
  const entry = journal.record(["listed"], 60_000);
  const written = JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), "utf8"));
  written.startedAt -= earlierByMs;
  writeFileSync(join(folder, "other.json"), JSON.stringify(written));
  entry.close();
  const swept = [];
  journal.sweep(({ canaries }) => swept.push(...canaries));
  expect(swept).toEqual(expected);
});
