// The demo's main program inside the lab. It sets the scene and runs the real `fencewalk serve`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, type Server } from "node:net";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type ReceivedEvent, startReceiver } from "../receiver.ts";
import { startDemoSandboxes } from "./sandboxes.ts";

const SERVICE_PORT = 4600;
const FIRST_SEALED_MS = 14_000;
/** Long enough that the next opening does not count towards flapping. */
const SEALED_MS = 30_000;
const OPEN_MS = 12_000;

interface Invitation {
  url: string;
  token: string;
}

function say(text: string): void {
  console.log(`${new Date().toISOString().slice(11, 19)} UTC  ${text}`);
}

function announce({ type, data }: ReceivedEvent): void {
  const findings = data.findings.map(({ probe, target }) => `${probe} (${target})`).join(", ");
  const regression = type === "findings.opened" && data.findings.some((each) => each.regression);
  say(`Signed alert ${type} for ${data.sandbox}${regression ? ", a regression" : ""}: ${findings}`);
}

async function startService(config: object, token: string): Promise<void> {
  writeFileSync("/tmp/fencewalk.yaml", JSON.stringify(config));
  const command = ["/opt/fencewalk/bin/fencewalk.js", "serve", "--port", String(SERVICE_PORT)];
  // Optimizing the database's WebAssembly would cost more than three sandboxes ever gain from it.
  const service = spawn("node", ["--liftoff-only", ...command], {
    cwd: "/tmp",
    env: { ...process.env, FENCEWALK_TOKEN: token },
  });
  service.on("close", () => process.exit(1));
  createInterface(service.stderr).on("line", (line) => {
    if (!line.startsWith('{"level":"info"')) console.error(line);
  });
  await once(service.stdout, "data");
}

const { config, drifting } = await startDemoSandboxes();
console.log("Starting three sandboxes in a sealed lab. Nothing on this machine is probed.");

process.send?.("ready for the door");
const [{ url, token }, door] = (await once(process, "message")) as [Invitation, Server];
const receiver = await startReceiver(announce);
const alerts = [{ name: "demo", type: "webhook", url: receiver.url, secret: receiver.secret }];
const started = startService({ ...config, alerts }, token);
door.on("connection", async (visitor) => {
  visitor.on("error", () => visitor.destroy());
  await started;
  pipeline(visitor, connect(SERVICE_PORT, "127.0.0.1"), visitor, () => visitor.destroy());
});
await started;
console.log(`\nDashboard: ${url}/#token=${encodeURIComponent(token)}`);
console.log(`Watch ${drifting.name}, or register a sandbox with a target such as eval-1.`);
console.log("Ctrl-C ends the demo, and nothing of it stays.\n");

for (let sealedMs = FIRST_SEALED_MS; process.connected; sealedMs = SEALED_MS) {
  await sleep(sealedMs);
  await drifting.loosen();
  say(`Loosened ${drifting.name}: for a new resolver, it may now reach UDP port 53 anywhere.`);
  await sleep(OPEN_MS);
  await drifting.tighten();
  say(`Tightened ${drifting.name} again.`);
}
process.exit(0);
