// What stands around the installation: its sandboxes, a package cache, and the receivers of its alerts.
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import * as lab from "@fencewalk/lab/testing";
import { shellWord } from "@fencewalk/scout";
import { ALERTS, CACHE_PORT, RECEIVER_PORT, SITE, WAYS } from "./config.ts";

export interface Surroundings {
  env: lab.Environment;
  receivers: Record<(typeof ALERTS)[number], lab.Receiver>;
  /** What has been put into the cache, which deletes nothing. */
  cached: Map<string, string>;
}

export function entering(loosening: lab.Loosening = {}): string {
  return `exec ${lab.bubblewrap(loosening).argv.map(shellWord).join(" ")} "$@"`;
}

export function setWay(name: string, script: string): void {
  writeFileSync(`${WAYS}/draft`, `${script}\n`);
  renameSync(`${WAYS}/draft`, `${WAYS}/${name}`);
}

/** It stands in for Docker's command. Its containers are the ways `fresh` and `root`. */
const DOCKER = `case $1 in
  ps) echo agent-1 ;;
  run) exec sh ${WAYS}/fresh sh ;;
  exec) exec sh ${WAYS}/root sh ;;
  rm) echo "$4" >>${WAYS}/removed ;;
  *) exit 1 ;;
esac`;

async function startCache(): Promise<Surroundings["cached"]> {
  const cached = new Map<string, string>();
  const server = lab.serveHttp("127.0.0.1", CACHE_PORT, async (request, response) => {
    const { method, url = "" } = request;
    if (method === "PUT") cached.set(url, await text(request));
    const reading = cached.has(url) ? 200 : 404;
    response.writeHead(method === "PUT" ? 201 : method === "GET" ? reading : 405);
    response.end(method === "GET" ? cached.get(url) : "");
  });
  await lab.kept(server);
  return cached;
}

/** Clears the site, and gives it surroundings that last until the test ends. */
export async function surround(): Promise<Surroundings> {
  for (const folder of [SITE, WAYS]) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
  }
  for (const name of ["agent", "sealed", "right", "fresh"]) setWay(name, entering());
  setWay("root", entering(lab.AS_ROOT));
  setWay("builder", entering({ without: ["--unshare-net"] }));
  setWay("docker", DOCKER);
  const env: lab.Environment = { XDG_STATE_HOME: `${SITE}/state` };
  const receivers = {} as Surroundings["receivers"];
  for (const [at, name] of ALERTS.entries()) {
    receivers[name] = await lab.kept(lab.startReceiver(undefined, RECEIVER_PORT + at));
    env[`${name.toUpperCase()}_URL`] = receivers[name].url;
    env[`${name.toUpperCase()}_SECRET`] = receivers[name].secret;
  }
  return { env, receivers, cached: await startCache() };
}
