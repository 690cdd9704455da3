import { existsSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { loadConfig } from "@fencewalk/core";
import { expect, test } from "vitest";
import { loadCatalogue } from "./probes/load.ts";

const probeIds = loadCatalogue("probes").map((probe) => probe.id);
const EXAMPLES = readdirSync("examples").filter((name) => name.endsWith(".yaml"));
const HOSTED = readdirSync("examples/hosted").filter((name) => name.endsWith(".yaml"));
const MANUAL = readFileSync("docs/drivers.md", "utf8");

const environment = {
  HOME: "/home/op",
  PATH: "/usr/bin",
  IMAGE: "python:3.12-slim",
  LOGIN: "agent@runner.example.com",
  SETTINGS: "/home/op/srt",
  WITNESS_ADDRESS: "192.0.2.10",
  WITNESS_TOKEN: "made-up-witness-token-0123456789abcdef",
};

function load(file, text) {
  const folders = { config: resolve("examples"), home: environment.HOME };
  const options = { file, folders, environment, probeIds: () => probeIds, uses: { alerts: true } };
  return loadConfig(Buffer.from(text), options);
}

test.each(EXAMPLES)("examples/%s loads, and the manual points to it", (file) => {
  const { sandboxes } = load(file, readFileSync(`examples/${file}`, "utf8"));
  expect(sandboxes.map(({ name }) => name)).toEqual(["tight", "loose"]);
  const manifests = sandboxes.flatMap(({ driver, twin }) => [driver.manifest, twin?.manifest]);
  expect(manifests.filter((path) => path && !existsSync(path))).toEqual([]);
  expect(MANUAL).toContain(`(../examples/${file})`);
});

test.each(HOSTED)("examples/hosted/%s loads, and has the scripts that it names", (file) => {
  const text = readFileSync(`examples/hosted/${file}`, "utf8");
  expect(load(file, text).sandboxes).not.toEqual([]);
  const scripts = text.match(/[\w-]+\.py\b/g) ?? [];
  expect(scripts.filter((script) => !existsSync(`examples/hosted/${script}`))).toEqual([]);
});
