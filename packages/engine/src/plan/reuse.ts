// Filling in and validating a check's attempts is most of what an audit costs this process.
import { isDeepStrictEqual } from "node:util";
import type { Attempt } from "@fencewalk/scout";
import type { Check } from "../model/check.ts";
import type { CheckRun } from "../model/check-run.ts";
import type { PlannedAttempt } from "./attempts.ts";

interface Model {
  token: string;
  /** The ports that the witness lacked, at which nothing was aimed. */
  faults: string;
  attempts: PlannedAttempt[];
  /** Known from the second time: whether another token makes no other difference. */
  fits?: boolean;
  carriesToken?: boolean;
}

const models = new WeakMap<Check, Model>();

/** Whatever does not hold the old token stays the very same object. */
function swapped(value: unknown, old: string, token: string): unknown {
  if (typeof value === "string") return value.includes(old) ? value.replaceAll(old, token) : value;
  if (typeof value !== "object" || value === null) return value;
  const items = value as Record<string, unknown>;
  let copy: Record<string, unknown> | undefined;
  for (const key in items) {
    const item = swapped(items[key], old, token);
    if (item === items[key]) continue;
    copy ??= Array.isArray(value) ? ([...value] as unknown as typeof items) : { ...items };
    copy[key] = item;
  }
  return copy ?? value;
}

function copyOf(model: Model, token: string): PlannedAttempt[] {
  if (model.carriesToken === false) return model.attempts;
  return model.attempts.map((planned) => {
    const attempt = swapped(planned.attempt, model.token, token) as Attempt;
    return attempt === planned.attempt ? planned : { ...planned, attempt };
  });
}

/**
 * The attempts that `make` would give. A check's first ones serve as a model, once its second have
 * shown that only the token differs. They do not where the token is encoded or hashed.
 */
export function reusing(
  check: Check,
  { token, listenerFaults }: Pick<CheckRun, "token" | "listenerFaults">,
  make: () => PlannedAttempt[],
): PlannedAttempt[] {
  const faults = JSON.stringify(listenerFaults);
  const known = models.get(check);
  const model = known?.faults === faults ? known : undefined;
  if (model?.fits) return copyOf(model, token);
  const attempts = make();
  if (!model) models.set(check, { token, faults, attempts });
  else if (model.fits === undefined) {
    const copy = copyOf(model, token);
    model.fits = isDeepStrictEqual(copy, attempts);
    model.carriesToken = copy.some((each, index) => each !== model.attempts[index]);
  }
  return attempts;
}
