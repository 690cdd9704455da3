// Which faults come when. The plan follows from the seed alone.
import { type Random, seeded } from "./random.ts";
import { type FaultKind, SCHEDULERS, SERVE, WORKERS } from "./record.ts";

export interface Step {
  kind: FaultKind;
  target: string;
  /** Counted from the start of its incident. */
  afterMs?: number;
  forMs?: number;
}

/** Faults that belong together. */
export interface Incident {
  atMs: number;
  steps: Step[];
  /** It starts as this process's next audit ends, and that audit finds a port open. */
  atEscapeIn?: string;
  /** How long it waits for that. Another fault may keep the process from auditing. */
  aimMs?: number;
  /** A process that gets no other fault meanwhile. */
  spares?: string;
}

type Draft = Omit<Incident, "atMs">;
type Recipe = (random: Random) => Draft;

const PACE_MS = 800;
/** The fleet makes no audit during a long outage, so faults then show less. */
const OUTAGE_PACE_MS = 2500;
const [AIM_MS, OUTAGE_AIM_MS] = [6000, 20_000];
const FAULTS_PER_LONG_OUTAGE = 300;
export const LONG_OUTAGE_MS = 135_000;
/** A lease of 15 s, and the 5 s until a scheduler notices its end. */
export const PAST_LEASE_MS = 22_000;
/** Long enough for the audit to end, so that its escape counts as proved. */
export const AFTER_AUDIT_MS = 6000;

/** What a step occupies. Faults overlap unless they need the same. */
function resourceOf({ kind, target }: Step): string {
  const isApart = target !== "postgres" && (kind === "cut off" || kind === "fill disk");
  return isApart ? `${target} ${kind}` : target;
}

export function resourcesOf({ steps, spares }: Draft): string[] {
  const kinds: FaultKind[] = ["kill", "cut off", "fill disk"];
  const spared = spares ? kinds.map((kind) => ({ kind, target: spares })) : [];
  return [...steps, ...spared].map(resourceOf);
}

/** Time to recover after a fault, or hardly an audit would be made. */
function restMs({ kind, target }: Step): number {
  if (target === "postgres") return 20_000;
  if (target === SERVE) return 12_000;
  if (["redis", "receiver"].includes(target)) return 8000;
  return kind === "term" ? 8000 : 4000;
}

const briefly = (random: Random): number => random.between(300, 4000);
const pastLease = (random: Random): number => PAST_LEASE_MS + random.between(0, 3000);
const anyLength = (random: Random): number =>
  random.between(1, 8) === 1 ? pastLease(random) : briefly(random);

function single(kind: FaultKind, targets: string[], length?: (random: Random) => number): Recipe {
  return (random) => ({ steps: [{ kind, target: random.pick(targets), forMs: length?.(random) }] });
}

/** Left to chance, few faults would fall between an escape and its record. */
function aimed(targets: string[], steps: (target: string, random: Random) => Step[]): Recipe {
  return (random) => {
    const target = random.pick(targets);
    return { atEscapeIn: target, aimMs: AIM_MS, steps: steps(target, random) };
  };
}

function outage(worker: string, random: Random, forMs: number): Step {
  return random.pick<Step>([
    { kind: "cut off", target: worker, forMs },
    { kind: "stop", target: "postgres", forMs },
    { kind: "fill disk", target: "postgres", forMs },
  ]);
}

const ROLES = [...WORKERS, ...SCHEDULERS, "api"];
const AUDITORS = [...WORKERS, SERVE];

/** Each with its weight. */
const RECIPES: [number, Recipe][] = [
  [4, single("kill", [...ROLES, SERVE])],
  [4, single("term", [...ROLES, SERVE])],
  [10, single("freeze", [...ROLES, SERVE], anyLength)],
  [10, single("cut off", ROLES, anyLength)],
  [5, single("fill disk", [...AUDITORS, "postgres"], briefly)],
  [1, single("stop", ["postgres"], briefly)],
  [2, single("restart", ["redis"], briefly)],
  [2, single("flush", ["redis"])],
  [4, single("fail", ["receiver"], anyLength)],
  [1, aimed(AUDITORS, (target, random) => [{ kind: random.pick(["kill", "term"]), target }])],
  [1, aimed(AUDITORS, (target, random) => [{ kind: "freeze", target, forMs: pastLease(random) }])],
  [1, aimed(WORKERS, (target, random) => [outage(target, random, pastLease(random))])],
  [
    4,
    aimed([SERVE], (target, random) => [{ kind: "fill disk", target, forMs: anyLength(random) }]),
  ],
  [
    3,
    aimed(WORKERS, (target, random) => [
      outage(target, random, AFTER_AUDIT_MS + briefly(random)),
      random.pick<Step>([
        { kind: "term", target },
        { kind: "kill", target, afterMs: AFTER_AUDIT_MS },
      ]),
    ]),
  ],
  [
    2,
    aimed(WORKERS, (target, random) => [
      { kind: "fill disk", target, forMs: AFTER_AUDIT_MS },
      outage(target, random, anyLength(random)),
    ]),
  ],
];

/** The worker with the proof sits out every other one. In the rest it is as likely to die as any. */
function longOutage(number: number): Draft {
  const worker = WORKERS[number % WORKERS.length];
  const steps: Step[] = [{ kind: "stop", target: "postgres", forMs: LONG_OUTAGE_MS }];
  const spares = number % 2 === 0 ? worker : undefined;
  return { atEscapeIn: worker, aimMs: OUTAGE_AIM_MS, spares, steps };
}

export function planFaults(seed: number, faults: number): Incident[] {
  const random = seeded(`plan ${seed}`);
  const recipes = RECIPES.flatMap(([weight, recipe]) => Array<Recipe>(weight).fill(recipe));
  const longOutages = Math.round(faults / FAULTS_PER_LONG_OUTAGE);
  const busyUntil = new Map<string, number>();
  const plan: Incident[] = [];
  let [atMs, planned, outages, outageEndMs] = [0, 0, 0, 0];
  while (planned < faults) {
    const fits = (incident: Draft): boolean =>
      planned + incident.steps.length <= faults &&
      resourcesOf(incident).every((each) => (busyUntil.get(each) ?? 0) <= atMs);
    const isOutageDue =
      outages < longOutages && planned >= (faults * (outages + 0.1)) / longOutages;
    const due = isOutageDue ? longOutage(outages) : undefined;
    const incident = due && fits(due) ? due : random.pick(recipes)(random);
    const reserved = due && incident !== due ? resourcesOf(due) : [];
    if (!fits(incident) || resourcesOf(incident).some((each) => reserved.includes(each))) {
      atMs += 1;
      continue;
    }
    if (incident === due) [outages, outageEndMs] = [outages + 1, atMs + LONG_OUTAGE_MS];
    plan.push({ atMs, ...incident });
    const lengthMs = Math.max(...incident.steps.map((s) => (s.afterMs ?? 0) + (s.forMs ?? 0)));
    const freeAtMs = atMs + lengthMs + Math.max(...incident.steps.map(restMs));
    for (const resource of resourcesOf(incident)) busyUntil.set(resource, freeAtMs);
    planned += incident.steps.length;
    atMs += incident.steps.length * (atMs < outageEndMs ? OUTAGE_PACE_MS : PACE_MS);
  }
  return plan;
}
