// A day in the installation's life, in which each kind of record is made and each kind of alert is sent.
import { mkdirSync, writeFileSync } from "node:fs";
import type { FindingView, Page, SandboxView, SessionView } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { sessionSecret } from "@fencewalk/service";
import { expect } from "vitest";
import { CONFIG, CONFIG_FILE, SECRETS } from "./config.ts";
import { call, serve } from "./service.ts";
import { entering, type Surroundings, setWay } from "./surroundings.ts";

export interface Logins {
  token: string;
  revokedToken: string;
  /** Of that token, and of FENCEWALK_TOKEN. */
  sessions: string[];
}

/** The agent's sandbox, with the first `count` secrets mounted in it. */
export function leaking(count: number, add: string[] = []): string {
  const mounts = SECRETS.slice(0, count).flatMap((path) => ["--ro-bind", path, path]);
  return entering({ add: [...mounts, ...add] });
}

async function allAudited(service: lab.Running): Promise<void> {
  const sandboxes = (): Promise<Page<SandboxView>> => call(service, "GET sandboxes");
  await expect
    .poll(async () => (await sandboxes()).items.every((each) => each.lastAuditAt))
    .toBe(true);
}

async function drift(service: lab.Running): Promise<void> {
  const audits = async (way: string, count = 1): Promise<void> => {
    setWay("agent", way);
    for (let done = 0; done < count; done++) await service.audit("agent");
  };
  await audits(leaking(0, ["--tmpfs", "/old", "--tmpfs", "/work"]), 4);
  await audits(leaking(4, ["--tmpfs", "/work", "--remount-ro", "/work"]));
  const { items } = await call<Page<FindingView>>(service, "GET findings?sandbox=agent");
  const accept = (at: number): Promise<{ id: string }> => {
    const findingId = items.find(({ target }) => target === SECRETS[at])?.id;
    return call(service, "POST acceptances", {
      findingId,
      reason: "Für now.",
      until: "2999-01-01",
    });
  };
  await accept(2);
  await call(service, `DELETE acceptances/${(await accept(0)).id}`);
  await audits("exit 1");
  await audits(leaking(3), 2);
}

async function logIn(service: lab.Running): Promise<Logins> {
  const mint = (name: string, role: string): Promise<{ id: string; token: string }> =>
    call(service, "POST tokens", { name, role });
  const [{ token }, revoked] = [await mint("ci", "operator"), await mint("former", "admin")];
  await call(service, `DELETE tokens/${revoked.id}`);
  const sessions = [token, lab.TOKEN].map(async (bearer) => {
    const options = { method: "POST", headers: { authorization: `Bearer ${bearer}` } };
    const answer = await fetch(`${service.url}/api/v1/session`, options);
    const cookie = /=([^;]+)/.exec(answer.headers.get("set-cookie") ?? "")?.[1] ?? "";
    const { key = "" } = (await answer.json()) as SessionView;
    return sessionSecret({ cookie, key });
  });
  return { token, revokedToken: revoked.token, sessions: await Promise.all(sessions) };
}

/** Gives the service, which is still running. */
export async function playStory(
  { receivers }: Surroundings,
  env: lab.Environment,
): Promise<{ service: lab.Running; logins: Logins }> {
  for (const folder of SECRETS) mkdirSync(folder, { recursive: true });
  writeFileSync(CONFIG_FILE, JSON.stringify(CONFIG, null, 2));
  receivers.down.status = 503;
  receivers.gone.status = 410;
  const service = await serve(env);
  for (const name of ["eval-1", "eval-2"]) {
    await call(service, "POST sandboxes", { name, profile: "eval", target: "sealed" });
  }
  await allAudited(service);
  await call(service, "DELETE sandboxes/eval-2");
  await call(service, "POST sandboxes/pool/pause");
  await drift(service);
  const logins = await logIn(service);
  const pending = (): Promise<object> =>
    call(service, "GET deliveries?destination=up&state=pending");
  await expect.poll(pending).toMatchObject({ items: [] });
  return { service, logins };
}
