import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createRequire } from "node:module";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { cannotListen, formatAddress, UsageError } from "@fencewalk/core";
import { enterLab, labObstacle } from "@fencewalk/lab";
import { adminToken } from "../configured-token.ts";
import { stopSignal, whenAborted } from "../stop-signal.ts";

const STAGE = "/opt/fencewalk/apps/cli/dist/demo-stage.js";

function pgliteFolder(): string {
  return join(createRequire(import.meta.url).resolve("@electric-sql/pglite"), "../..");
}

export async function demo(
  root: string,
  { host, port }: { host: string; port: number },
): Promise<void> {
  const obstacle = labObstacle(root);
  if (obstacle) {
    const instead =
      "Auditing your own sandboxes needs no lab: fencewalk init writes a fencewalk.yaml.";
    throw new UsageError(`The demo cannot run here.\n${obstacle}\n${instead}`);
  }
  const token = adminToken() ?? randomBytes(12).toString("base64url");
  // The one thing that crosses the lab's wall: a socket that listens out here and is served in there.
  const door = createServer({ pauseOnConnect: true }, (early) => early.destroy());
  try {
    await once(door.listen({ host, port }), "listening");
  } catch (error) {
    throw cannotListen({ host, port }, error);
  }
  const url = `http://${formatAddress({ host, port: (door.address() as AddressInfo).port })}`;

  const stop = stopSignal();
  const lab = enterLab(
    root,
    ["node", STAGE],
    ["ignore", "inherit", "inherit", "ipc"],
    pgliteFolder(),
  );
  lab.once("message", () => lab.send({ url, token }, door, () => door.close()));
  try {
    await Promise.race([once(lab, "exit"), whenAborted(stop)]);
  } finally {
    lab.kill("SIGKILL");
    if (door.listening) door.close();
  }
  if (stop.aborted) return;
  throw new Error(`the demo's lab ended with ${lab.signalCode ?? `exit code ${lab.exitCode}`}`);
}
