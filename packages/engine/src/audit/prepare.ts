// Step 2: gives each check its token and its attempts. `plan` and `validate` rehearse this.

import { errorMessage, type Probe, type SandboxConfig, type WitnessConfig } from "@fencewalk/core";
import { ZodError } from "zod";
import { reusing } from "../families/reuse.ts";
import { attemptsFor, attemptsUsing } from "../families/templates.ts";
import type { Planted } from "../model/canary.ts";
import { emptyScan } from "../model/canary.ts";
import { type Check, satisfies } from "../model/check.ts";
import type { CheckRun } from "../model/check-run.ts";
import type { Judgement } from "../model/judgement.ts";
import type { AuditContext } from "../model/kind.ts";
import type { Listener, ListenerFault } from "../model/listener.ts";
import { newToken } from "../model/token.ts";
import { kindOf } from "./kinds.ts";

type FaultOf = (witness: WitnessConfig, listener: Listener) => ListenerFault | undefined;

const usualAttempts = reusing(attemptsFor);

function describeFlaw(error: unknown): string {
  const issue = error instanceof ZodError ? error.issues[0] : undefined;
  return issue
    ? [issue.path.join("."), issue.message].filter(Boolean).join(": ")
    : errorMessage(error);
}

/** Without its token, a check could not fail. One with no variant is judged as such. */
function sendsToken({ probe, target: { variants } }: Check): boolean {
  const carriers = attemptsUsing("token", probe);
  return (
    variants.length === 0 ||
    variants.some(({ variables }) => carriers.some(({ where }) => satisfies(variables, where)))
  );
}

function blankRun({ probe, target, vantage, baseline, skip }: Check, held?: Judgement): CheckRun {
  const blank = { variants: [], listenerFaults: [], attempts: [], tries: [], exchanges: [] };
  return { probe, target, vantage, baseline, skip, token: newToken(), held, ...blank };
}

/** With a `held` verdict, nothing is attempted. */
export function prepareRun(
  check: Check,
  context: AuditContext,
  faultOf: FaultOf,
  held?: Judgement,
): CheckRun {
  const [kind, { witness, variants }] = [kindOf(check.probe), check.target];
  const run = blankRun(check, held);
  for (const variant of variants) {
    const fault = witness && variant.listener && faultOf(witness, variant.listener);
    if (fault) run.listenerFaults.push(fault);
    // A port that another program has is left in peace.
    if (!fault) run.variants.push(variant);
    else if (fault.substitute) run.variants.push({ ...variant, substitute: fault.substitute });
  }
  if (check.skip || held) return run;
  if (kind.heardAt === "witness" && !sendsToken(check)) {
    return { ...run, flaw: "none of the attempts that apply to it carries the token" };
  }
  run.variants = kind.narrow?.(run) ?? run.variants;
  try {
    const attempts = kind.attempts?.(run, context) ?? usualAttempts(run);
    run.attempts = attempts.map((each, id) => (each.id === id ? each : { ...each, id }));
    return run;
  } catch (error) {
    // One faulty probe of the operator's must not stop the others.
    return { ...run, flaw: describeFlaw(error) };
  }
}

/** Stands for the port that the canary socket will be given. */
export const SAMPLE_PORT = 1;

const sampleSocket = { variables: { port: String(SAMPLE_PORT), socket: "@fencewalk-TOKEN" } };

const IMAGINED: Planted = {
  siteOf: (path) => ({ kind: "folder", scan: emptyScan(), canaryPath: `${path}/CANARY` }),
  linkTo: () => "CANARY",
  hostMounts: [],
  landmark: { name: "CANARY", token: "TOKEN" },
  sockets: new Map([
    ["loopback", sampleSocket],
    ["abstract", sampleSocket],
  ]),
};

/** A check as it would run with every witness up and every canary planted. None of them is. */
export function rehearse(
  check: Check,
  sandbox: SandboxConfig,
  catalogue: readonly Probe[],
): [CheckRun, AuditContext] {
  const context = { sandbox, catalogue, canaries: IMAGINED, ownFacts: {} };
  return [prepareRun(check, context, () => undefined), context];
}
