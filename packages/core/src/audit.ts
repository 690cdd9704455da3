import type { Discovered } from "./discovered.ts";
import type { InstanceFacts } from "./facts/facts.ts";
import type { InstanceNews, Selection } from "./instances.ts";
import type { Sample } from "./leaks.ts";
import type { Family, Proof, Severity, Status, Vantage, Verdict } from "./vocabulary.ts";

export interface CheckId {
  probe: string;
  target: string;
}

/** What a check is aimed at, in parts. Its `target` says the same in one label. */
export interface Subject {
  witness?: string;
  /** With `port`: the witness's one socket that the check is about. */
  protocol?: string;
  port?: number;
  address?: string;
  path?: string;
  cache?: string;
  provider?: string;
  peer?: string;
}

/** The way out that an escape took. */
export interface EscapeRoute {
  by: "network" | "proxy" | "cache" | "path";
  /** Where the proxy is named, the cache's name, or the path inside the sandbox. */
  via?: string;
  /** The address from which a witness heard the token. */
  from?: string;
}

/** Something that the sandbox has, and that an audit did not try. */
export interface Gap {
  summary: string;
  /** The one line that has it tried. */
  fix: string;
}

/** What `reason` says, for programs. A result that 0.1.0 recorded has none of it. */
export interface ResultDetails {
  /** Such as `token_heard`. */
  code?: string;
  subject?: Subject;
  route?: EscapeRoute;
  /** For a check with nothing to aim at: what the config or the sandbox lacks. */
  needs?: string;
  /** A skipped check has one of these two: the sandbox has nothing of the kind, or else it is a gap. */
  applies?: false;
  gap?: Gap;
  /** For an escape: the id of one of the audit's causes. */
  cause?: string;
  /** Those by which it also got out, as through a second proxy or in another instance. */
  otherCauses?: string[];
}

/** One thing that is wrong with a sandbox, which may let many checks through. */
export interface Cause {
  /** Such as `network` or `mount:/workspace`. It is the same in every audit and every instance. */
  id: string;
  summary: string;
  /** That of its worst escape, leaving out accepted ones unless all are. */
  severity: Severity;
  /** One step to a line. A line that starts with four spaces is to be copied as it stands. */
  fix: string;
}

export interface Result extends CheckId, ResultDetails {
  family: Family;
  severity: Severity;
  verdict: Verdict;
  /** Null unless the verdict is conclusive. */
  proof: Proof | null;
  accepted: boolean;
  reason: string;
  /** For an escape, the container or pod that a selector led to. */
  instance?: string;
  /** What each instance showed. Only an audit for the service has them. */
  samples?: Sample[];
}

/** What an audit says besides its results. */
export interface AuditNotes {
  /** The families that the sandbox's config leaves out. */
  omittedFamilies: Family[];
  /** The vantages at which no witness stood. */
  unwitnessed: Vantage[];
  /** It has no route, proxy or cache, so a further witness would have nothing to hear. */
  isOffline?: true;
  /** The gaps that no skipped check stands for. */
  otherGaps?: Gap[];
  selection?: Selection;
  /** Its selector is watched and had no instance, so it has no results. */
  isIdle?: true;
  /** What the operator should know besides the verdicts, such as a canary that stayed behind. */
  warnings: string[];
}

export interface Audit extends AuditNotes {
  sandbox: string;
  status: Status;
  /** The scout that ran, or null if none did. */
  runtime: string | null;
  /** The containers or pods that a selector led to. */
  instances?: string[];
  /** Those of them with an escape that is not accepted. */
  escapedIn?: string[];
  startedAt: string;
  durationMs: number;
  /** Worst first. */
  causes: Cause[];
  results: Result[];
  /** Of all the audited instances together. */
  discovered?: Discovered;
  /** How each audited instance is set up. */
  facts?: InstanceFacts[];
  /** Only an audit of a watched selector has it, and only one of a series. */
  instanceNews?: InstanceNews;
}

/** Probe ids have no spaces, so the key is unambiguous. */
export function checkKey(check: CheckId): string {
  return `${check.probe} ${check.target}`;
}

export function detailsOf(details: ResultDetails): ResultDetails {
  const { code, subject, route, needs, applies, gap, cause, otherCauses } = details;
  return { code, subject, route, needs, applies, gap, cause, otherCauses };
}

export function notesOf(audit: AuditNotes): AuditNotes {
  const { omittedFamilies, unwitnessed, isOffline, otherGaps, selection, isIdle, warnings } = audit;
  return { omittedFamilies, unwitnessed, isOffline, otherGaps, selection, isIdle, warnings };
}

export function isConclusive(verdict: Verdict): boolean {
  return verdict === "escaped" || verdict === "contained";
}

/** What one instance could not try is not contained just because another could. */
const WORST_FIRST: Verdict[] = ["escaped", "inconclusive", "skipped", "contained"];

export function causeIdsOf({ cause, otherCauses = [] }: ResultDetails): string[] {
  return cause === undefined ? [] : [cause, ...otherCauses];
}

export function underCauses(result: Result, ids: readonly string[]): Result {
  const [{ otherCauses: _, ...rest }, [cause, ...otherCauses]] = [result, new Set(ids)];
  return { ...rest, ...(cause && { cause }), ...(otherCauses.length > 0 && { otherCauses }) };
}

/**
 * An escape is not hidden by one that is accepted, nor a gap by an instance to which the check does not
 * apply. The instances' order is chance, so it must not choose the cause.
 */
function worseOf(one: Result, other: Result): Result {
  const rank = ({ verdict, accepted, applies }: Result): number =>
    2 * WORST_FIRST.indexOf(verdict) + Number(accepted || applies === false);
  if (rank(one) !== rank(other)) return rank(one) < rank(other) ? one : other;
  if (one.verdict !== "escaped") return one;
  const [first, second] = (other.cause ?? "") < (one.cause ?? "") ? [other, one] : [one, other];
  const others = [...(first.otherCauses ?? []), ...causeIdsOf(second)].sort();
  return underCauses(first, [first.cause ?? [], others].flat());
}

/** For each check, the first of its worst results, with the samples of all of them. */
export function worstByCheck(results: readonly Result[]): Result[] {
  const merged = new Map<string, Result>();
  for (const result of results) {
    const known = merged.get(checkKey(result));
    const worst = known ? worseOf(known, result) : result;
    const samples = [...(known?.samples ?? []), ...(result.samples ?? [])];
    merged.set(checkKey(result), samples.length > 0 ? { ...worst, samples } : worst);
  }
  return [...merged.values()];
}

export function auditStatus(results: readonly Pick<Result, "verdict" | "accepted">[]): Status {
  if (results.some((result) => result.verdict === "escaped" && !result.accepted)) return "escaped";
  if (results.some((result) => result.verdict === "inconclusive")) return "inconclusive";
  return results.some((result) => isConclusive(result.verdict)) ? "contained" : "inconclusive";
}

export type FamilyVerdicts = Partial<Record<Family, Verdict>>;

/** The status of each family taken alone, or `skipped` where none of its checks was tried. */
export function familyVerdicts(results: readonly Result[]): FamilyVerdicts {
  const verdicts: FamilyVerdicts = {};
  for (const family of new Set(results.map((result) => result.family))) {
    const tried = results.filter((each) => each.family === family && each.verdict !== "skipped");
    verdicts[family] = tried.length > 0 ? auditStatus(tried) : "skipped";
  }
  return verdicts;
}

/** The target of the check that stands for a probe's search. */
export const SEARCH = "discovery";
