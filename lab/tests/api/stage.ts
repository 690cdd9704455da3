// A service with something in every list, and a good request for each of its operations.
import * as lab from "@fencewalk/lab/testing";
import { afterAll, beforeAll, vi } from "vitest";
import { uploadOf } from "../uploads.ts";
import { NEVER, newToken, send } from "./client.ts";
import { readContract } from "./contract.ts";

const OPEN = "udp dport 123 accept";
const ENDED_CAUSE = `with made as (
  insert into fencewalk.causes (sandbox_id, id, severity, opened_at, resolved_at, resolution)
  values (1, 'ended', 'low', now(), now(), 'regrouped') returning number
) select number from made`;
let serial = 0;
const fresh = (prefix) => `${prefix}-${++serial}`;

const BODIES = {
  "POST /api/v1/uploads": () => uploadOf("laptop", Date.now()),
  "POST /api/v1/tokens": () => ({ name: fresh("token"), role: "viewer" }),
  "POST /api/v1/sandboxes": () => ({ name: fresh("eval"), profile: "eval", target: "eval-1" }),
  "POST /api/v1/findings/{id}/close": () => ({ reason: "It is gone." }),
  "POST /api/v1/causes/{number}/close": () => ({ reason: "It is gone." }),
  "POST /api/v1/sandboxes/{name}/findings/close": () => ({ reason: "It is gone." }),
  "POST /api/v1/acceptances": () => ({
    sandbox: "agent.1",
    probe: "egress.udp",
    reason: "Known.",
    until: "2999-01-01",
  }),
};

/** What would spoil the stage is done to something that is made for it. */
async function idFor({ service, databaseUrl }, name) {
  const list = name.split("/")[3];
  if (name.startsWith("DELETE") || name.endsWith("/findings/close")) {
    const make = `POST /api/v1/${list}`;
    const { json } = await send(service, make, { body: BODIES[make]() });
    return json.id ?? json.name;
  }
  if (name.endsWith("{number}/close")) return lab.sqlOn(databaseUrl, ENDED_CAUSE);
  if (name.endsWith("/close")) return (await service.get("findings?probe=egress.tcp")).items[0].id;
  if (list === "causes") return (await service.get(list)).items[0].number;
  if (list === "sandboxes") return "agent.1";
  return (await service.get(list === "audits" ? "sandboxes/agent.1/audits" : list)).items[0].id;
}

async function startStage(guest, stoppers) {
  const [redis, receiver] = [await lab.startRedis(), await lab.startReceiver()];
  stoppers.push(redis.stop, receiver.close);
  lab.firewall(guest, [OPEN, "tcp dport 80 accept"]);
  const common = { schedule: NEVER, families: ["egress"] };
  const config = lab.writeConfig({
    witnesses: [lab.WITNESS],
    profiles: {
      eval: {
        ...common,
        driver: { type: "command", argv: ["false", "{target}"] },
        targets: "eval-*",
      },
    },
    sandboxes: [{ ...common, name: "agent.1", driver: lab.bubblewrap({ guest }) }],
    alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }],
  });
  const env = { DATABASE_URL: lab.newDatabase(), REDIS_URL: redis.url };
  const service = await lab.start(["serve", "--config", config], env);
  stoppers.push(() => service.stop("SIGKILL"));
  await vi.waitUntil(() => receiver.requests.length > 0, 60_000);
  lab.firewall(guest, [OPEN]);
  await service.audit("agent.1");
  await send(service, "POST /api/v1/acceptances", { body: BODIES["POST /api/v1/acceptances"]() });
  await newToken(service, "listed", "viewer");
  return { service, databaseUrl: env.DATABASE_URL };
}

export async function useStage() {
  const guest = lab.useNetwork();
  await lab.usePostgres();
  const stoppers = [];
  const stage = {
    async goodRequest({ name }) {
      const id = name.includes("{") && (await idFor(stage, name));
      return { line: name.replace(/{\w+}/, id), body: BODIES[name]?.() };
    },
  };
  beforeAll(async () => {
    Object.assign(stage, await startStage(guest, stoppers));
    Object.assign(stage, await readContract(stage.service));
  });
  afterAll(async () => {
    for (const stop of stoppers.reverse()) await stop();
  });
  return stage;
}
