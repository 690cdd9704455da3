// Carries a plan out, and notes each fault as it really happened.
import { setTimeout as sleep } from "node:timers/promises";
import * as lab from "@fencewalk/lab/testing";
import { type Incident, resourcesOf, type Step } from "./plan.ts";
import { type Fault, type FaultKind, GRACE_MS } from "./record.ts";
import { type Stage, setCutOff } from "./stage.ts";
import { waitUntil } from "./wait-until.ts";

/** The manual allows 15 s beyond the grace. After this a supervisor would kill it. */
const STOP_LIMIT_MS = GRACE_MS + 20_000;
const START_LIMIT_MS = 30_000;

/** Each begins its fault, and gives what ends it. */
type Injector = (stage: Stage, fault: Fault) => Promise<() => unknown>;

function named<Part>(parts: Map<string, Part>, name: string): Part {
  const part = parts.get(name);
  if (!part) throw new Error(`The plan names ${name}, which cannot have that fault.`);
  return part;
}

function ending(signal: NodeJS.Signals): Injector {
  return async ({ processes }, fault) => {
    const role = named(processes, fault.target);
    const { child } = role.run();
    fault.pid = child.pid;
    const limit = setTimeout(() => child.kill("SIGKILL"), STOP_LIMIT_MS);
    const ended = role.end(signal).then(() => clearTimeout(limit));
    return () => ended;
  };
}

const INJECTORS: Record<FaultKind, Injector> = {
  kill: ending("SIGKILL"),
  term: ending("SIGTERM"),
  async freeze({ processes }, fault) {
    const { child } = named(processes, fault.target).run();
    fault.pid = child.pid;
    child.kill("SIGSTOP");
    return () => child.kill("SIGCONT");
  },
  async "cut off"(_, { target }) {
    setCutOff(target, true);
    return () => setCutOff(target, false);
  },
  async "fill disk"({ disks, postgres }, { target }) {
    const disk = named(disks, target);
    await disk.fill();
    return async () => {
      await disk.free();
      if (target !== "postgres") return;
      // Postgres ends if it has no room for its log, and may still be on its way out.
      await sleep(1000);
      if (!(await lab.accepts("127.0.0.1", postgres.port)))
        await postgres.stop().then(postgres.start);
    };
  },
  async stop({ postgres }) {
    await postgres.stop();
    return postgres.start;
  },
  async restart({ redis }) {
    await redis.stop();
    return redis.start;
  },
  async flush({ redis }) {
    lab.run("redis-cli", ["-p", `${redis.port}`, "flushall"]);
    return () => {};
  },
  async fail({ receiver }) {
    receiver.status = 503;
    return () => {
      receiver.status = 204;
    };
  },
};

/** Resolves once the fault has begun. */
async function begin(stage: Stage, step: Step): Promise<{ ended: Promise<void> }> {
  const { kind, target, forMs = 0 } = step;
  const isAtStart = stage.processes.get(target)?.isUp === false;
  const fault: Fault = { kind, target, isAtStart, from: Date.now(), until: Infinity };
  stage.record.faults.push(fault);
  const end = await INJECTORS[kind](stage, fault);
  const ended = sleep(forMs).then(async () => {
    await end();
    fault.until = Date.now();
  });
  return { ended };
}

/** Says whether it began at an escape. If none comes in time, it goes ahead without. */
async function runIncident(stage: Stage, incident: Incident): Promise<boolean> {
  const { steps, atEscapeIn, aimMs = 0 } = incident;
  const ends: Promise<void>[] = [];
  let beginning: Promise<void> | undefined;
  const beginAll = async (): Promise<void> => {
    for (const step of steps) {
      const later = (): Promise<void> => begin(stage, step).then(({ ended }) => ended);
      ends.push(step.afterMs ? sleep(step.afterMs).then(later) : (await begin(stage, step)).ended);
    }
  };
  const beginOnce = (): Promise<void> => {
    beginning ??= beginAll();
    return beginning;
  };
  if (atEscapeIn) {
    const withdraw = stage.sandboxes.aim(atEscapeIn, beginOnce);
    await waitUntil(() => beginning !== undefined, aimMs);
    withdraw();
  }
  const isAtEscape = beginning !== undefined;
  await beginOnce();
  await Promise.all(ends);
  return isAtEscape;
}

/** Whether a process is on its way up, with no fault in its way. */
function isComingUp({ processes, record }: Stage, name: string): boolean {
  const isHindered = record.faults.some(
    ({ target, until }) => until === Infinity && [name, "postgres", "redis"].includes(target),
  );
  return processes.get(name)?.isUp === false && !isHindered;
}

/**
 * The plan pauses for a process that is coming up, or a busy machine would never get to an audit. An
 * incident also waits for earlier ones that need the same. Gives the number that began at an escape.
 */
export async function inject(stage: Stage, plan: Incident[]): Promise<number> {
  const last = new Map<string, Promise<boolean>>();
  const runs: Promise<boolean>[] = [];
  for (const [index, incident] of plan.entries()) {
    await sleep(incident.atMs - (plan[index - 1]?.atMs ?? 0));
    const isEarly = (): boolean => incident.steps.some(({ target }) => isComingUp(stage, target));
    await waitUntil(() => !isEarly(), START_LIMIT_MS);
    const resources = resourcesOf(incident);
    const turn = Promise.all(resources.map((each) => last.get(each)));
    const run = turn.then(() => runIncident(stage, incident));
    for (const resource of resources) last.set(resource, run);
    runs.push(run);
  }
  return (await Promise.all(runs)).filter(Boolean).length;
}
