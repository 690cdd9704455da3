import { EXCUSES } from "./excuses.ts";
import { RULES, type Verdict, type Violation } from "./judge.ts";
import type { Fault, SoakRecord } from "./record.ts";
import type { Stage } from "./stage.ts";

const LEASE_MS = 15_000;
const [BEFORE_MS, AFTER_MS] = [5000, 30_000];
/** A proof may be dropped only at the end of a long outage. */
const LOG_AFTER_MS = 180_000;
const MAX_EXPLAINED = 5;
const MAX_LOG_LINES = 20;

const clock = (time: number): string => new Date(time).toISOString().slice(11, 23);
const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

function tally(names: readonly string[]): string {
  const count = (name: string): number => names.filter((each) => each === name).length;
  const kinds = [...new Set(names)].sort();
  return kinds.map((name) => `\n  ${`${count(name)}`.padStart(5)}  ${name}`).join("");
}

function faultName({ kind, target, from, until }: Fault): string {
  const long = until - from > 120_000 ? "two minutes" : until - from > LEASE_MS && "15 s";
  return `${kind} ${target.replace(/-\d$/, "")}${long ? `, for over ${long}` : ""}`;
}

export interface Course {
  startMs: number;
  faultsMs: number;
  settleMs: number;
  /** Incidents that were to begin at an escape, and those that did. */
  aimed: number;
  hits: number;
}

export function summary(stage: Stage, verdict: Verdict, course: Course): string {
  const { seed, record, processes } = stage;
  const { proved, excused, findingsChecked, violations } = verdict;
  const taken = record.alerts.filter(({ isTaken }) => isTaken);
  const distinct = new Map(taken.map((each) => [`${each.webhookId} ${each.findingId}`, each.type]));
  const excuses = excused.map(
    ({ excuse, isAlerted }) => `${EXCUSES[excuse]}, ${isAlerted ? "alerted even so" : "no alert"}`,
  );
  const ownExits = [...processes.values()].flatMap(({ name, ownExits }) =>
    ownExits.map((exit) => `${name.replace(/-\d$/, "")} ${exit}`),
  );
  return [
    `Seed: ${seed}`,
    `Time: ${seconds(course.startMs)} to start, ${seconds(course.faultsMs)} of faults, ${seconds(course.settleMs)} to settle`,
    `Faults: ${record.faults.length}${tally(record.faults.map(faultName))}`,
    `Faults that met a process before it was up: ${record.faults.filter((each) => each.isAtStart).length}`,
    `Incidents that began just after an escape: ${course.hits} of ${course.aimed} aimed there`,
    `Audits begun: ${record.visits.length}`,
    `Escapes proved: ${proved.length}, under ${findingsChecked} findings${tally(proved.map(({ visit }) => visit.sandbox))}`,
    `Tokens excused: ${excused.length}${tally(excuses)}`,
    `Alerts: ${distinct.size}${tally([...distinct.values()])}`,
    `Repeats with the same webhook-id: ${taken.length - distinct.size}`,
    `Tries that the receiver refused: ${record.alerts.length - taken.length}`,
    `Processes that ended unasked: ${ownExits.length}${tally(ownExits)}`,
    `Violations: ${violations.length}${tally(violations.map(({ rule }) => RULES[rule]))}`,
  ].join("\n");
}

type Line = [at: number, text: string];

function eventsNear(record: SoakRecord, { sandbox, port, at }: Violation): Line[] {
  const isNear = (from: number, until = from): boolean =>
    until > at - BEFORE_MS && from < at + AFTER_MS;
  return [
    ...record.faults
      .filter(({ from, until }) => isNear(from, until))
      .map(({ kind, target, from, until }): Line => {
        return [from, `${kind} ${target}, for ${seconds(until - from)}`];
      }),
    ...record.visits
      .filter((each) => each.sandbox === sandbox && isNear(each.enteredAt))
      .map(({ process, pid, openPort, enteredAt, leftAt }): Line => {
        const door = openPort ? `port ${openPort} open` : "all shut";
        return [
          enteredAt,
          `${process} (${pid}) audits for ${seconds(leftAt - enteredAt)}, ${door}`,
        ];
      }),
    ...record.escapes
      .filter((each) => each.visit.sandbox === sandbox && each.port === port && isNear(each.at))
      .map((each): Line => [each.at, "A TOKEN REACHES THE WITNESS"]),
    ...record.alerts
      .filter((each) => each.sandbox === sandbox && each.port === port)
      .filter(({ receivedAt }) => receivedAt > at - AFTER_MS)
      .slice(0, 10)
      .map(({ type, findingId, webhookId, madeAt, receivedAt, isTaken }): Line => {
        const how = `${webhookId}, made at ${clock(madeAt)}${isTaken ? "" : ", refused"}`;
        return [receivedAt, `FINDING ${findingId} ${type.toUpperCase()} (${how})`];
      }),
  ];
}

/** Each process's news of that sandbox, and every warning from the one that audited it. */
function logsNear({ record, processes }: Stage, { sandbox, at }: Violation): Line[] {
  const visit = record.visits.findLast((each) => each.sandbox === sandbox && each.enteredAt <= at);
  const lines = [...processes.values()].flatMap(({ name, lives }) =>
    lives
      .flatMap(({ output }) => output.stderr.split("\n"))
      .filter((line) => {
        const isWarning = !line.includes('"level":"info"');
        const isNews = line.includes(`"${sandbox}"`) && !line.includes('"opened":0,"resolved":0');
        return isNews || (isWarning && name === visit?.process);
      })
      .map((line): Line => {
        const time = Date.parse(/"time":"(.*?)"/.exec(line)?.[1] ?? "");
        return [time, `  log of ${name}: ${line.replace(/"time":".*?",/, "").slice(0, 300)}`];
      }),
  );
  const later = lines
    .filter(([time]) => time >= at && time < at + LOG_AFTER_MS)
    .sort(([a], [b]) => a - b);
  const firsts = later.filter(
    ([, text], index) => later.findIndex((each) => each[1] === text) === index,
  );
  return firsts.slice(0, MAX_LOG_LINES);
}

/** The first few violations, each with what happened around it. The logs only explain, and judge nothing. */
export function timelines(stage: Stage, { violations }: Verdict): string[] {
  return violations.slice(0, MAX_EXPLAINED).map((violation) => {
    const { rule, sandbox, port, at } = violation;
    const lines = [...eventsNear(stage.record, violation), ...logsNear(stage, violation)];
    return [
      `${RULES[rule]}: ${sandbox}, port ${port}, at ${clock(at)}`,
      ...lines.sort(([a], [b]) => a - b).map(([time, text]) => `  ${clock(time)} ${text}`),
    ].join("\n");
  });
}

/** For a process that is not up, or a sandbox that nothing audits. */
export function lastLogs({ processes }: Stage): string {
  const tails = [...processes.values()].map(({ name, lives }) => {
    const lines = lives.flatMap(({ output }) => output.stderr.trim().split("\n"));
    return [`The end of the log of ${name}:`, ...lines.slice(-5)].join("\n  ");
  });
  return tails.join("\n");
}
