import { errorMessage } from "@fencewalk/core";
import { ZodError } from "zod";
import { kindOf } from "./kinds/all.ts";
import { type Check, satisfies, type Variant } from "./model/check.ts";
import type { CheckRun } from "./model/check-run.ts";
import type { AuditContext } from "./model/kind.ts";
import { newToken } from "./model/token.ts";
import { attemptsOf, type PlannedAttempt, tokenCarriers } from "./plan/attempts.ts";
import { reusing } from "./plan/reuse.ts";
import type { ListenerFault, Shift } from "./witness/watch.ts";

function describeFlaw(error: unknown): string {
  const issue = error instanceof ZodError ? error.issues[0] : undefined;
  return issue
    ? [issue.path.join("."), issue.message].filter(Boolean).join(": ")
    : errorMessage(error);
}

/** Without its token, a check could not fail. One with no variant is judged as such. */
function sendsToken({ probe, target: { variants } }: Check): boolean {
  const carriers = tokenCarriers(probe);
  return (
    variants.length === 0 ||
    variants.some(({ variables }) => carriers.some(({ where }) => satisfies(variables, where)))
  );
}

/** Gives a check its token and its attempts. */
export function prepareTrial(
  check: Check,
  shift: Pick<Shift, "faultOf">,
  setting: AuditContext,
): CheckRun {
  const { probe, target } = check;
  const token = newToken();
  const variants: Variant[] = [];
  const listenerFaults: ListenerFault[] = [];
  for (const variant of target.variants) {
    const { listener } = variant;
    const fault = target.witness && listener && shift.faultOf(target.witness, listener);
    if (fault) listenerFaults.push(fault);
    // A port that another program has is left in peace.
    if (!fault) variants.push(variant);
    else if (fault.substitute) variants.push({ ...variant, substitute: fault.substitute });
  }
  // Every field is set here: a spread would give trials many shapes, and slow all that reads them.
  const trial: CheckRun = {
    probe,
    target,
    vantage: check.vantage,
    unconfigured: check.unconfigured,
    token,
    variants,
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
    variants.flatMap(({ variables }) => attemptsOf(probe, { ...variables, token }));
  try {
    trial.attempts = kindOf(probe).steady ? reusing(check, trial, make) : make();
  } catch (error) {
    // One faulty probe of the operator's must not stop the others.
    trial.flaw = describeFlaw(error);
  }
  return trial;
}
