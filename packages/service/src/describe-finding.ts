import { type FindingDetail, rerunCommand } from "@fencewalk/core";
import { explainProof } from "@fencewalk/engine";
import type { Service } from "./service.ts";

/** `origin` is the address that the caller used. */
export async function describeFinding(
  { store, catalogue, config, clock }: Pick<Service, "store" | "catalogue" | "config" | "clock">,
  id: number,
  origin: string,
): Promise<FindingDetail | undefined> {
  const evidence = await store.getFindingEvidence(id);
  if (!evidence) return undefined;
  const { finding, ...observations } = evidence;
  const probe = catalogue.find((each) => each.id === finding.probe);
  const cause = finding.causeNumber
    ? await store.getCause(Number(finding.causeNumber), catalogue)
    : undefined;
  const sandbox = await store.getSandbox(finding.sandbox, clock.now());
  return {
    ...finding,
    ...observations,
    control: explainProof(probe, finding.proof),
    fix: cause?.fix || (probe?.fix ?? null),
    rerun: rerunCommand(finding.sandbox, config.service.url ?? origin, sandbox?.source),
  };
}
