import { causeIdsOf, type Result, underCauses } from "./audit.ts";
import type { Stretch } from "./timeline.ts";
import type { Acceptance } from "./views.ts";
import { type Severity, worstFirst } from "./vocabulary.ts";

/** Stands for the probe in the acceptance of a cause. */
export const ANY_PROBE = "*";

/** What is accepted: one check, all of a probe's, or a cause up to a severity. */
export interface AcceptedScope {
  probe: string;
  target: string | null;
  cause?: string | null;
  severity?: Severity | null;
}

export type AcceptedRisk = Acceptance & AcceptedScope;

type Escape = Pick<Result, "probe" | "target" | "severity" | "otherCauses"> & {
  cause?: string | null;
};

export function covers(scope: AcceptedScope, escaped: Escape): boolean {
  const { probe, target, cause, severity } = scope;
  if (!cause) return probe === escaped.probe && [null, escaped.target].includes(target);
  return cause === escaped.cause && !!severity && worstFirst(escaped, { severity }) >= 0;
}

/** `until` is the last moment at which an acceptance holds. */
export function hasExpired(until: string | null, now: Date): boolean {
  return until !== null && now > new Date(until);
}

/** The last moment that a Date can hold. */
const END_OF_TIME = 8.64e15;

function endOf({ until }: Acceptance): number {
  return until === null ? END_OF_TIME : Date.parse(until);
}

/**
 * Each of a check's causes is accepted until the last of its acceptances ends. Of those, this gives the
 * one that ends soonest: when it does, the check is open.
 */
export function acceptanceOf(
  check: Escape,
  risks: readonly AcceptedRisk[],
  now: Date,
): Acceptance | null {
  const holding = risks
    .filter(({ until }) => !hasExpired(until, now))
    .sort((a, b) => endOf(b) - endOf(a));
  const places = [check.cause, ...(check.otherCauses ?? [])].map((cause) =>
    holding.findIndex((risk) => covers(risk, { ...check, cause })),
  );
  const deciding = places.includes(-1) ? undefined : holding[Math.max(...places)];
  if (!deciding) return null;
  const { id, reason, author, until, source } = deciding;
  return { id, reason, author, until, source };
}

/**
 * When a finding was accepted, given the acceptance that it has at `now`. The last span reaches to
 * that one's expiry, so that it ends on time whether or not anything is running then.
 */
export function acceptedSpansAfter(
  {
    accepted,
    openedAt,
    acceptedSpans: spans,
  }: { accepted: boolean; openedAt: Date; acceptedSpans: Stretch[] },
  acceptance: Acceptance | null,
  now: Date,
): Stretch[] {
  const to = acceptance ? endOf(acceptance) + 1 : now.getTime();
  const last = spans.at(-1);
  if (last && last.to >= now.getTime() && (accepted || acceptance)) {
    return [...spans.slice(0, -1), ...(last.from < to ? [{ from: last.from, to }] : [])];
  }
  const from = (accepted && !last ? openedAt : now).getTime();
  return acceptance ? [...spans, { from, to }] : spans;
}

/** An escape stands under those of its causes that are not accepted, if it has any. */
export function withAcceptances(
  result: Result,
  risks: readonly (AcceptedScope & Pick<Acceptance, "until">)[],
  now: Date,
  severity: Severity = result.severity,
): Result {
  if (result.verdict !== "escaped") return { ...result, accepted: false };
  const isOpen = (cause?: string): boolean =>
    !risks.some(
      (risk) => covers(risk, { ...result, severity, cause }) && !hasExpired(risk.until, now),
    );
  const open = causeIdsOf(result).filter(isOpen);
  const accepted = open.length === 0 && !isOpen(result.cause);
  return { ...(open.length > 0 ? underCauses(result, open) : result), accepted };
}
