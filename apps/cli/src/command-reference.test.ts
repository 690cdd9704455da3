import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { commandReference } from "../../../scripts/command-reference.mjs";
import { commands } from "./main.ts";

const reference = commandReference(commands({ root: process.cwd(), argv: [], finish() {} }));

test("docs/command-reference.md is what `npm run docs` makes", () => {
  expect(readFileSync("docs/command-reference.md", "utf8")).toBe(reference);
});

test("a command within a group has its flags, their defaults, and the notes of its help", () => {
  const section = (name) => reference.split("\n## ").find((each) => each.startsWith(`${name}\n`));
  expect(section("tokens create")).toMatch(/^\| `--role <role>` \|.*default: "viewer"/m);
  expect(section("alerts test")).toMatch(/```text\nExit codes: /);
});
