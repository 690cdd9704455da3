import { controlWords, type FindingDetail } from "@fencewalk/core";
import type { Service } from "./service.ts";

/** A URL means the same with its quote encoded, so nothing in it can end the quoting. */
function asShellWord(url: string): string {
  return /^[\w:/.%-]+$/.test(url) ? url : `'${url.replaceAll("'", "%27")}'`;
}

/** `origin` is the address that the caller used. */
export async function describeFinding(
  { store, catalogue, config }: Pick<Service, "store" | "catalogue" | "config">,
  id: number,
  origin: string,
): Promise<FindingDetail | undefined> {
  const evidence = await store.getFindingEvidence(id);
  if (!evidence) return undefined;
  const { finding, ...observations } = evidence;
  const probe = catalogue.find((each) => each.id === finding.probe);
  const url = asShellWord(config.service.url ?? origin);
  return {
    ...finding,
    ...observations,
    control: controlWords(probe?.targets, finding.proof),
    fix: probe?.fix ?? null,
    // NAME_PATTERN allows no character that a shell reads, and no leading dash.
    rerun: `fencewalk sandboxes audit ${finding.sandbox} --url ${url}`,
  };
}
