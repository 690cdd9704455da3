import { fork } from "node:child_process";
import { on } from "node:events";
import { symlinkSync } from "node:fs";
import type { Audit } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { build } from "esbuild";
import { expect } from "vitest";
import type { Round } from "./replaying-service.ts";

export const CHECKS = 100;

export interface ReplayedFleet {
  pid: number;
  databaseUrl: string;
  stop(): Promise<unknown>;
  sql(statement: string): string;
  /** Waits until each sandbox has been audited once more. After the first, it makes them due. */
  round(): Promise<Round>;
}

/** One real audit of a sealed sandbox, whose results are repeated under further targets. */
async function auditToReplay(driver: lab.Driver): Promise<Audit> {
  const config = { witnesses: [lab.WITNESS], sandboxes: [{ name: "model", driver }] };
  const words = ["audit", "--format", "json", "--config", lab.writeConfig(config)];
  const [audit]: [Audit] = JSON.parse((await lab.fencewalk(words)).stdout).audits;
  expect(audit.status).toBe("contained");
  const measured = audit.results.filter(({ verdict }) => verdict === "contained");
  const results = Array.from({ length: CHECKS }, (_, index) => {
    const result = measured[index % measured.length];
    return result ? { ...result, target: `${result.target} ${index}` } : [];
  });
  return { ...audit, results: results.flat() };
}

async function bundle(): Promise<string> {
  const folder = lab.scratchFolder();
  symlinkSync("/opt/fencewalk/node_modules", `${folder}/node_modules`);
  const js = `import { createRequire as newRequire } from "node:module"; const require = newRequire(import.meta.url);`;
  await build({
    entryPoints: ["bench/simulated/replaying-service.ts"],
    outfile: `${folder}/service.mjs`,
    ...{ bundle: true, format: "esm", platform: "node", external: ["@electric-sql/pglite"] },
    banner: { js },
    // The engine finds its probes and scouts from where the command's bundle is.
    define: { "import.meta.url": '"file:///opt/fencewalk/apps/cli/dist/main.js"' },
  });
  return `${folder}/service.mjs`;
}

/** With `leakEvery`, one check escapes in one of so many sandboxes, and in others each round. */
export async function startReplayedFleet(size: number, leakEvery = 0): Promise<ReplayedFleet> {
  const driver = lab.bubblewrap();
  const receiver = await lab.kept(lab.startReceiver());
  const names = Array.from({ length: size }, (_, index) => `box-${index}`);
  const config = lab.writeConfig({
    profiles: { fleet: { driver, schedule: "@yearly", spread: "off" } },
    sandboxes: names.map((name) => ({ name, profile: "fleet" })),
    alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }],
  });
  const audit = lab.scratchFile(JSON.stringify(await auditToReplay(driver)));
  const url = lab.newDatabase();
  const child = fork(await bundle(), [config, audit, `${leakEvery}`], {
    env: { ...process.env, DATABASE_URL: url, REDIS_URL: (await lab.kept(lab.startRedis())).url },
    execArgv: [],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const { stop } = await lab.kept({ stop: () => lab.end(child, "SIGTERM") });
  const ended = new AbortController();
  child.once("exit", () => ended.abort());
  const rounds = on(child, "message", { signal: ended.signal });
  const sql = (statement: string): string => lab.sqlOn(url, statement);
  let begun = 0;
  return {
    pid: child.pid ?? 0,
    databaseUrl: url,
    stop,
    sql,
    async round() {
      if (begun++ > 0) sql("update fencewalk.sandboxes set next_audit_at = now()");
      return (await rounds.next()).value[0];
    },
  };
}
