import { setTimeout as sleep } from "node:timers/promises";
import type { Audit } from "@fencewalk/core";
import { auditSchema, auditSummarySchema, probeSchema, sandboxSchema } from "@fencewalk/core/views";
import { Unanswered } from "../exit-codes.ts";
import { readManifest } from "../manifest.ts";
import { printable, type RemoteFlags } from "../remote/answer-page.ts";
import { Client, NotFound } from "../remote/client.ts";
import { publisher, type ReportFlags } from "../reports/publish.ts";
import { type RegistrationFlags, register } from "./sandboxes.ts";

const POLL_MS = 250;
const DROPPED = "The audit was dropped before it had a result: its sandbox was retired or paused.";

export interface RemoteAuditFlags extends Pick<RemoteFlags, "url">, ReportFlags {
  wait: number;
}

/** Reports the audit that `queue` gives the id of, as `fencewalk audit` does. */
async function awaitAudit(
  root: string,
  flags: RemoteAuditFlags,
  queue: (client: Client) => Promise<string>,
): Promise<number> {
  const client = new Client(flags.url);
  const publish = publisher(flags);
  const id = await queue(client);
  const giveUpAt = performance.now() + flags.wait * 1000;
  for (; ; await sleep(POLL_MS)) {
    const view = await client.call(`audits/${id}`, auditSchema).catch((error) => {
      throw error instanceof NotFound ? new Unanswered(DROPPED) : error;
    });
    if (view.state === "done") {
      const { items } = await client.list("probes", probeSchema);
      const { version } = readManifest(root);
      const [audits, catalogue] = printable([[view as Audit], items] as const);
      return publish({ audits, catalogue, version, failOn: flags.failOn });
    }
    if (performance.now() > giveUpAt) {
      const remedy = '"fencewalk status" says whether a worker is running. --wait gives it longer.';
      throw new Unanswered(`The audit is still ${view.state} after ${flags.wait} s.\n  ${remedy}`);
    }
  }
}

export function auditRemotely(
  root: string,
  name: string,
  flags: RemoteAuditFlags,
): Promise<number> {
  const accepted = auditSummarySchema.pick({ id: true });
  return awaitAudit(root, flags, async (client) => {
    return (await client.call(`sandboxes/${name}/audits`, accepted, { method: "POST" })).id;
  });
}

/** It goes by the audit's id, so nothing that the name had in an earlier life can be reported. */
export function addAndAwaitAudit(
  root: string,
  name: string,
  flags: RemoteAuditFlags & RegistrationFlags,
): Promise<number> {
  const registered = sandboxSchema.required({ firstAuditId: true });
  return awaitAudit(root, flags, async (client) => {
    return (await register(client, name, flags, registered)).firstAuditId;
  });
}
