// The parameters that narrow lists, charts and exports.
import { CURRENT_STATES, FAMILIES, NAME_PATTERN, SEVERITIES, UsageError } from "@fencewalk/core";
import { sandboxStatusSchema } from "@fencewalk/core/views";
import { z } from "zod";
import {
  CAUSE_NUMBER_RULE,
  causeId,
  flag,
  line,
  moment,
  oneOf,
  sandboxName,
  serial,
  someOf,
  wholeNumber,
} from "./parameters.ts";

export const DAY_MS = 24 * 60 * 60_000;
const MAX_BUCKETS = 2000;
const MAX_SEARCH_LENGTH = 200;

export const search = z
  .string()
  .trim()
  .max(MAX_SEARCH_LENGTH, `give at most ${MAX_SEARCH_LENGTH} characters`)
  .optional();

export const sandboxFilters = {
  q: search.describe("Words, each part of its name, profile or target, in any case."),
  status: someOf([...sandboxStatusSchema.options, "skipped"])
    .optional()
    .describe(
      "One or several, with commas. With `family`, it is that family's, which counts as stale in a stale sandbox and as inconclusive in a blind one, unless it is escaped or skipped.",
    ),
  state: someOf(CURRENT_STATES)
    .optional()
    .describe(
      "Like status, by state. Those that are retired are listed only if this names them, or for a period.",
    ),
  family: oneOf(FAMILIES)
    .optional()
    .describe("Without status or state: one of its checks was tried."),
  blind: flag.optional(),
  paused: flag.optional(),
  stale: flag.optional(),
  profile: z
    .string()
    .regex(NAME_PATTERN, "give the name of a profile")
    .optional()
    .describe("It was registered with this profile."),
};

export const findingFilters = {
  state: oneOf(["open", "resolved"]).optional(),
  q: search.describe(
    "Words, each part of its sandbox, probe, title, target, reason, severity, state (open, accepted, fixed, retired or closed) or tags (regression, flapping or closing). If no finding has them, a probe's fix may.",
  ),
  sandbox: sandboxName.optional(),
  family: oneOf(FAMILIES).optional(),
  severity: someOf(SEVERITIES).optional().describe("One or several, with commas."),
  probe: line(200).optional(),
  cause: causeId.optional().describe("A cause's id, such as network."),
  causeNumber: serial(CAUSE_NUMBER_RULE).optional(),
  accepted: flag.optional(),
  order: oneOf(["newest", "worst"])
    .optional()
    .describe(
      "`worst` is by severity, then newest first. A cause whose severity changes between two pages may be missed, or come twice.",
    ),
};

export const causeFilters = {
  state: findingFilters.state,
  q: search.describe(
    "Words, each part of its sandbox, id, summary, severity or state, or of a finding's probe, title or target.",
  ),
  sandbox: findingFilters.sandbox,
  id: findingFilters.cause,
  family: findingFilters.family.describe("Of one of its findings."),
  probe: findingFilters.probe.describe("Of one of its findings."),
  severity: findingFilters.severity,
  accepted: findingFilters.accepted,
  order: findingFilters.order,
};

export const buckets = wholeNumber(MAX_BUCKETS);

export const periodFields = {
  from: moment.optional(),
  to: moment.optional().describe("Now, unless an earlier time is given."),
};

/** It never reaches into the future, of which nothing is known. */
export function periodOf(
  given: { from?: Date; to?: Date },
  now: Date,
  defaultMs: number,
): { from: Date; to: Date } {
  const to = given.to && given.to < now ? given.to : now;
  const from = given.from ?? new Date(Math.max(0, to.getTime() - defaultMs));
  if (from > to) throw new UsageError('from: give a time before "to", and in the past');
  return { from, to };
}
