// What the service needs of a trial to tell, later, whether the same leak is shut.
import { hash } from "node:crypto";
import { essenceOf, type Facts, type Instance, type Sample, type Verdict } from "@fencewalk/core";
import { kindOf } from "./kinds/all.ts";
import { onUsualPorts, usualApproaches } from "./kinds/egress-attempts.ts";
import type { Variant } from "./model/check.ts";
import { type AttemptResult, type CheckRun, mayHaveLeft } from "./model/check-run.ts";

/** The kernel is the node's, and no setting of the instance. */
export function setupOf({ kernel: _, ...settings }: Facts): string | undefined {
  if (Object.keys(settings).length === 0) return undefined;
  // Podman mounts in another order at each start.
  const items = Object.entries(essenceOf(settings) as object).flatMap(([fact, each]) =>
    (Array.isArray(each) ? each : Object.entries(each)).map((item) => JSON.stringify([fact, item])),
  );
  return hash("sha256", items.sort().join()).slice(0, 16);
}

/** Named as an arrival names them. */
function routesOf(variants: readonly Variant[]): string[] {
  const routes = variants.flatMap(({ listener }) =>
    listener?.port ? `${listener.protocol}/${listener.port}` : [],
  );
  return [...new Set(routes)];
}

function wasRefused(tried: AttemptResult): boolean {
  const { attempt, state, status = 0 } = tried;
  return !mayHaveLeft(tried) || status >= 400 || (attempt.do === "connect" && state === "blocked");
}

export function sampleOf(
  trial: CheckRun,
  verdict: Verdict,
  instance: Instance | undefined,
): Sample {
  if (!trial.target.witness) return { verdict, instance };
  const isChoosy = kindOf(trial.probe).attempts === onUsualPorts;
  const tried = routesOf(isChoosy ? usualApproaches(trial) : trial.variants);
  // A relay may deliver to a port that no attempt aims at, and that none could try again.
  const routes = trial.heardOn?.filter((route) => tried.includes(route)).sort() ?? tried;
  return { verdict, instance, routes, refused: trial.tries.every(wasRefused) };
}
