// What a state folder holds for later: an escape that the database lacks, and uploads that the
// service lacks. A running service would take them, so they are frozen apart from the story.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect } from "vitest";
import { PastFiles } from "../../../apps/cli/src/runner/past-files.ts";
import { Server } from "../../../apps/cli/src/uploads/server.ts";
import { DUMP } from "./archive.ts";
import { CONFIG, CONFIG_FILE, command, common, docker, SITE, STATE, WAYS } from "./config.ts";
import { entering, setWay } from "./surroundings.ts";

/** Uploads wait in a folder that is named after the service's address. */
const PORT = "4600";
const URL = `http://127.0.0.1:${PORT}`;
const RUNNER_CONFIG_FILE = `${SITE}/runner.yaml`;

export function serveForRunner(env: lab.Environment): Promise<lab.Running> {
  return lab.kept(lab.start(["serve", "--config", CONFIG_FILE, "--port", PORT], env));
}

export function upload(env: lab.Environment): ReturnType<typeof lab.fencewalk> {
  const service = { FENCEWALK_URL: URL, FENCEWALK_TOKEN: lab.TOKEN };
  const words = ["audit", "--upload", "--config", RUNNER_CONFIG_FILE];
  return lab.fencewalk(words, { ...env, ...service });
}

/** The checks that the runner remembers as leaking. */
export function rememberedLeaks(): string[] {
  const pasts = new PastFiles(new Server(URL, lab.TOKEN).folderIn(STATE), console);
  return Object.keys(pasts.of("build.jobs").open);
}

function hasFilesIn(folder: string): boolean {
  const names = readdirSync(STATE, { recursive: true, encoding: "utf8" });
  return names.some((name) => name.startsWith(folder) && name.endsWith(".json"));
}

/** The database goes away in mid-audit, and the service is killed. The runner then finds no service. */
export async function leaveWaiting(env: lab.Environment & { DATABASE_URL: string }): Promise<void> {
  const agent = { ...common, name: "agent", driver: command("agent"), families: ["egress"] };
  const { witnesses, alerts } = CONFIG;
  writeFileSync(CONFIG_FILE, JSON.stringify({ witnesses, alerts, sandboxes: [agent] }, null, 2));
  const hold = `touch ${WAYS}/entered; until [ -e ${WAYS}/released ]; do sleep 0.1; done`;
  setWay("agent", `${hold}; ${entering({ without: ["--unshare-net"] })}`);
  const service = await serveForRunner(env);
  await expect.poll(() => existsSync(`${WAYS}/entered`)).toBe(true);
  writeFileSync(DUMP, lab.wholeDumpOf(env.DATABASE_URL));
  lab.closeDatabase(env.DATABASE_URL);
  writeFileSync(`${WAYS}/released`, "");
  await expect.poll(() => hasFilesIn("unrecorded")).toBe(true);
  await service.stop("SIGKILL");

  const driver = { ...docker, selector: "app=job" };
  const sandboxes = [{ ...common, name: "build.jobs", driver, families: ["host"] }];
  writeFileSync(RUNNER_CONFIG_FILE, JSON.stringify({ sandboxes }, null, 2));
  expect((await upload(env)).stderr).toContain("The next run will send 1 result");
}
