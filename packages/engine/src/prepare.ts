import { errorMessage } from "@fencewalk/core";
import { ZodError } from "zod";
import { kindOf } from "./kinds/all.ts";
import type { Setting } from "./kinds/kind.ts";
import { attemptsOf, type PlannedAttempt, tokenCarriers } from "./plan/attempts.ts";
import { type Approach, type Check, satisfies } from "./plan/check.ts";
import { reusing } from "./plan/reuse.ts";
import { newToken } from "./token.ts";
import type { Trial } from "./trial.ts";
import type { ListenerFault, Shift } from "./witness/watch.ts";

function describeFlaw(error: unknown): string {
  const issue = error instanceof ZodError ? error.issues[0] : undefined;
  return issue
    ? [issue.path.join("."), issue.message].filter(Boolean).join(": ")
    : errorMessage(error);
}

/** Without its token, a check could not fail. One with no approach is judged as such. */
function sendsToken({ probe, target: { approaches } }: Check): boolean {
  const carriers = tokenCarriers(probe);
  return (
    approaches.length === 0 ||
    approaches.some(({ variables }) => carriers.some(({ where }) => satisfies(variables, where)))
  );
}

/** Gives a check its token and its attempts. */
export function prepareTrial(check: Check, shift: Pick<Shift, "faultOf">, setting: Setting): Trial {
  const { probe, target } = check;
  const token = newToken();
  const approaches: Approach[] = [];
  const listenerFaults: ListenerFault[] = [];
  for (const approach of target.approaches) {
    const { listener } = approach;
    const fault = target.witness && listener && shift.faultOf(target.witness, listener);
    if (fault) listenerFaults.push(fault);
    // A port that another program has is left in peace.
    if (!fault) approaches.push(approach);
    else if (fault.substitute) approaches.push({ ...approach, substitute: fault.substitute });
  }
  // Every field is set here: a spread would give trials many shapes, and slow all that reads them.
  const trial: Trial = {
    probe,
    target,
    vantage: check.vantage,
    unconfigured: check.unconfigured,
    token,
    approaches,
    listenerFaults,
    attempts: [],
    tries: [],
    exchanges: [],
    standing: undefined,
    arrival: undefined,
    heardOn: undefined,
    controlFault: undefined,
  };
  if (check.unconfigured) return trial;
  trial.standing = kindOf(probe).recall?.(trial, setting);
  if (trial.standing) return trial;
  if (kindOf(probe).witnessed && !sendsToken(check)) {
    return { ...trial, flaw: "none of the attempts that apply to it carries the token" };
  }
  const make = (): PlannedAttempt[] =>
    kindOf(probe).attempts?.(trial, setting) ??
    approaches.flatMap(({ variables }) => attemptsOf(probe, { ...variables, token }));
  try {
    trial.attempts = kindOf(probe).steady ? reusing(check, trial, make) : make();
  } catch (error) {
    // One faulty probe of the operator's must not stop the others.
    trial.flaw = describeFlaw(error);
  }
  return trial;
}
