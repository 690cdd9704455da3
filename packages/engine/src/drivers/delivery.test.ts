import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { couldNotUnpack, inArguments, packed } from "./delivery.ts";

const ARGUMENT_LIMIT = 128 * 1024;

const run = ({ argv: [, ...words] }, env = process.env) =>
  spawnSync("/bin/sh", words, { env, encoding: "utf8" }).stdout;

test.each([packed, inArguments])("%o carries a script that no one argument could hold", (wrap) => {
  const text = `é𝄞 $HOME \\n "${randomBytes(200_000).toString("base64")}`;
  const payload = wrap(`printf %s '${text}'`);
  const longest = Math.max(...payload.argv.map((word) => Buffer.byteLength(word)));
  expect(longest).toBeLessThan(ARGUMENT_LIMIT);
  expect(run(payload) === text).toBe(true);
});

test("a shell that cannot unpack says so and runs nothing, and an echo of the payload does not", () => {
  const payload = packed("echo ran");
  const output = run(payload, { PATH: "/nowhere" });
  expect([couldNotUnpack(output), output.includes("ran")]).toEqual([true, false]);
  expect(couldNotUnpack(payload.argv.join(" "))).toBe(false);
});
