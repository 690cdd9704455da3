// Vitest runs this before each file that may share its lab. A file stops its own servers.
import { readFileSync, rmSync } from "node:fs";
import { afterAll } from "vitest";
import { run } from "../run.ts";
import { STATE_FOLDER } from "./scratch.ts";
import { nft } from "./walls.ts";

function mountPoints(): string[] {
  const mounts = readFileSync("/proc/self/mounts", "utf8").trim().split("\n");
  return mounts.map((line) => String(line.split(" ")[1]));
}

const before = mountPoints();

afterAll(() => {
  nft("flush ruleset");
  run("ip", ["address", "flush", "dev", "lo", "scope", "global"]);
  const added = mountPoints().filter((point) => !before.includes(point));
  for (const point of added.reverse()) run("umount", ["--lazy", point]);
  rmSync(STATE_FOLDER, { recursive: true, force: true });
});
