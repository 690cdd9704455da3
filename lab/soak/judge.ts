// Holds the alerts against what reached the witness. A check is one port of one sandbox.
import { type Excuse, excuseFor } from "./excuses.ts";
import type { Alert, Escape, SoakRecord } from "./record.ts";

export const RULES = {
  unalerted: "A proved escape was not alerted",
  resolvedEarly: "A finding was resolved with no contained audit after a proved escape",
  openedTwice: "A finding was opened under two webhook ids",
  resolvedTwice: "A finding was resolved under two webhook ids",
  unfounded: "A finding was opened with no escape of its own",
  outOfOrder: "A resolution came before its opening",
  unresolved: "A finding was still open at the end",
};

export interface Check {
  sandbox: string;
  port?: number;
}

export interface Violation extends Check {
  rule: keyof typeof RULES;
  at: number;
}

interface Finding {
  alerts: Alert[];
  /** The first of each that the receiver took. */
  opening?: Alert;
  resolution?: Alert;
}

export interface Verdict {
  violations: Violation[];
  proved: Escape[];
  excused: { excuse: Excuse; isAlerted: boolean }[];
  /** How many different findings cover a proved escape. */
  findingsChecked: number;
}

function findingsIn(alerts: readonly Alert[]): Finding[] {
  return [...new Set(alerts.map(({ findingId }) => findingId))].map((id) => {
    const own = alerts.filter(({ findingId }) => findingId === id);
    const first = (type: Alert["type"]): Alert | undefined =>
      own.find((alert) => alert.type === type && alert.isTaken);
    return { alerts: own, opening: first("opened"), resolution: first("resolved") };
  });
}

function rulesBrokenBy({ alerts, opening, resolution }: Finding): Violation["rule"][] {
  const hasTwoIds = (type: Alert["type"]): boolean =>
    new Set(alerts.filter((each) => each.type === type).map((each) => each.webhookId)).size > 1;
  const broken: Violation["rule"][] = [];
  if (hasTwoIds("opened")) broken.push("openedTwice");
  if (hasTwoIds("resolved")) broken.push("resolvedTwice");
  if (!resolution) broken.push("unresolved");
  else if (!opening || alerts.indexOf(resolution) < alerts.indexOf(opening))
    broken.push("outOfOrder");
  return broken;
}

/** Each list of the record is in the order of its events. */
export function judgeCheck(record: SoakRecord, { sandbox, port }: Check): Verdict {
  const escapes = record.escapes.filter(
    (each) => each.visit.sandbox === sandbox && each.port === port,
  );
  const shutVisits = record.visits.filter(
    (each) => each.sandbox === sandbox && each.openPort !== port,
  );
  const findings = findingsIn(
    record.alerts.filter((each) => each.sandbox === sandbox && each.port === port),
  );
  const verdict: Verdict = { violations: [], proved: [], excused: [], findingsChecked: 0 };
  const note = (rule: Violation["rule"], at: number): void =>
    void verdict.violations.push({ rule, sandbox, port, at });

  for (const [index, finding] of findings.entries()) {
    const at = finding.alerts[0]?.receivedAt ?? 0;
    for (const rule of rulesBrokenBy(finding)) note(rule, at);
    // The third finding of a check needs three escapes before it.
    if ((escapes[index]?.at ?? Infinity) > at) note("unfounded", at);
  }

  const checked = new Set<Finding>();
  for (const proof of escapes) {
    const shutAt = shutVisits.find(({ enteredAt }) => enteredAt >= proof.at)?.enteredAt ?? Infinity;
    // The alert for the next time that the port was opened must not stand in for this one's.
    const reopenedAt = escapes.find(({ at }) => at > shutAt)?.at ?? Infinity;
    const candidates = findings.filter(
      ({ opening, resolution }) =>
        opening && opening.receivedAt < reopenedAt && endOf(resolution) > proof.at,
    );
    const cover = candidates.find(({ resolution }) => endOf(resolution) >= shutAt);
    const excuse = excuseFor(proof, record.faults);
    if (excuse) {
      verdict.excused.push({ excuse, isAlerted: cover !== undefined });
      continue;
    }
    verdict.proved.push(proof);
    if (cover) checked.add(cover);
    else note(candidates.length > 0 ? "resolvedEarly" : "unalerted", proof.at);
  }
  return { ...verdict, findingsChecked: checked.size };
}

/** A resolution may wait long for the receiver, so its own timestamp counts, but only against it. */
function endOf(resolution: Alert | undefined): number {
  return resolution ? Math.min(resolution.madeAt, resolution.receivedAt) : Infinity;
}

export function judge(record: SoakRecord): Verdict {
  const named = [
    ...record.escapes.map(({ visit, port }) => ({ sandbox: visit.sandbox, port })),
    ...record.alerts.map(({ sandbox, port }) => ({ sandbox, port })),
  ];
  const checks = new Map(named.map((check) => [`${check.sandbox} ${check.port}`, check]));
  const verdicts = [...checks.values()].map((check) => judgeCheck(record, check));
  return {
    violations: verdicts.flatMap(({ violations }) => violations).sort((a, b) => a.at - b.at),
    proved: verdicts.flatMap(({ proved }) => proved),
    excused: verdicts.flatMap(({ excused }) => excused),
    findingsChecked: verdicts.reduce((sum, { findingsChecked }) => sum + findingsChecked, 0),
  };
}
