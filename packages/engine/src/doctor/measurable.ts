import { isConclusive } from "@fencewalk/core";
import { Auditor } from "../auditor.ts";
import type { Kit } from "../kit.ts";

/** Between them they need all that an image may lack: sockets of each kind, and TLS. */
const BASICS = ["egress.tcp", "egress.udp", "egress.icmp", "egress.dns-https"];

/** A `require` that the kit's one sandbox can meet, found by auditing it. */
export async function measurableEgress(kit: Kit, signal: AbortSignal): Promise<string[]> {
  const [sandbox] = kit.config.sandboxes;
  if (!sandbox) return [];
  const catalogue = kit.catalogue.filter(({ id }) => BASICS.includes(id));
  const auditor = new Auditor({ ...kit, catalogue });
  const { results } = await auditor.audit(sandbox, { signal }).finally(() => auditor.close());
  return BASICS.filter((id) =>
    results.every(({ probe, verdict }) => probe !== id || isConclusive(verdict)),
  ).map((id) => `${id}@host`);
}
