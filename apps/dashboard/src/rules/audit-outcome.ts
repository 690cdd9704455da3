import type { AuditView, Result, Verdict } from "@fencewalk/core/views";
import { lookOf } from "./states.ts";
import { counted, figure } from "./words.ts";

export function hasCause(
  { cause, otherCauses = [] }: Pick<Result, "cause" | "otherCauses">,
  id: string,
): boolean {
  return cause === id || otherCauses.includes(id);
}

/** One check, or those of a cause. */
export type Check = Pick<Result, "probe" | "target"> | { causeId: string };

const OF_A_CHECK: Record<Verdict, string> = {
  escaped: "this check escaped",
  inconclusive: "this check was inconclusive",
  contained: "this check was contained",
  skipped: "this check was not made",
};

/** An audit's status leaves out accepted escapes, and says nothing of any one check. */
export function outcomeOf(
  {
    status,
    results,
    isIdle,
  }: Pick<AuditView, "results" | "isIdle"> & { status: NonNullable<AuditView["status"]> },
  check?: Check,
): string {
  if (isIdle) return "no instance was running, so nothing was measured";
  if (check && "causeId" in check) {
    const own = results.filter((result) => hasCause(result, check.causeId)).length;
    if (own > 0) return `${counted(own, "check")} escaped by this cause`;
    // Its checks may not have been measured, or may now escape another way.
    return `${outcomeOf({ status, results })}, with no escape by this cause`;
  }
  if (check) {
    const own = results.find(
      ({ probe, target }) => probe === check.probe && target === check.target,
    );
    return OF_A_CHECK[own?.verdict ?? "skipped"];
  }
  const open = results.filter(({ verdict }) => verdict === "escaped").length;
  if (status !== "contained" || open === 0) return lookOf(status).word.toLowerCase();
  return `${counted(open, "accepted escape is", "accepted escapes are")} still open`;
}

/** How much of its selector an audit covered, such as "Checks escaped in 1 of 4 instances." */
export function selectionOf({
  selection,
  isIdle,
}: Pick<AuditView, "selection" | "isIdle">): string {
  if (isIdle) return "No instance was running, so nothing was measured.";
  if (!selection?.audited) return "";
  const { matched, audited, escaped } = selection;
  const among = counted(audited, "instance");
  const told =
    escaped > 0 ? `Checks escaped in ${figure(escaped)} of ${among}.` : `It covered ${among}.`;
  const left = matched - audited;
  return left > 0 ? `${told} It left out ${figure(left)} more.` : told;
}

/** A word for lists, and a clause that follows "It". */
export const TRIGGERS: Record<AuditView["trigger"], { word: string; clause: string }> = {
  schedule: { word: "schedule", clause: "was scheduled" },
  request: { word: "request", clause: "was requested" },
  start: { word: "instance started", clause: "was made as an instance started" },
  upload: { word: "upload", clause: "was uploaded" },
  late: { word: "late proof", clause: "holds proof that came after its audit" },
};
