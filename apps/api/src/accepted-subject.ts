// What a request asks to accept: a cause, a finding's check or a probe.
import {
  type AcceptedScope,
  ANY_PROBE,
  type FindingView,
  SEVERITIES,
  suggest,
  UsageError,
} from "@fencewalk/core";
import type { Service } from "@fencewalk/service";
import { z } from "zod";
import {
  CAUSE_NUMBER_RULE,
  causeId,
  line,
  NO_CAUSE,
  noSuch,
  oneOf,
  SERIAL_PATTERN,
  sandboxName,
} from "./parameters.ts";
import { found, Problem } from "./problem.ts";

const SUBJECT_RULE =
  "findingId: give either this, or causeNumber, or sandbox and cause, or sandbox and probe with an optional target";

function serialField(rule: string): z.ZodType<number, string | number> {
  return z
    .union([z.string(), z.number()], rule)
    .refine((id) => SERIAL_PATTERN.test(String(id)), rule)
    .transform(Number);
}

export const subjectFields = {
  causeNumber: serialField(CAUSE_NUMBER_RULE)
    .nullish()
    .describe("Give this, or findingId, or sandbox with either cause or probe."),
  findingId: serialField("give the id of a finding").nullish(),
  sandbox: sandboxName.nullish(),
  cause: causeId.nullish().describe("A cause's id, such as network."),
  severity: oneOf(SEVERITIES)
    .nullish()
    .describe("The worst that is accepted under the cause. By default, what it has now."),
  probe: line(200).nullish(),
  target: line(600).nullish().describe("Without it, all of the probe's checks are accepted."),
};

type Given = z.output<z.ZodObject<typeof subjectFields>>;
type Subject = AcceptedScope & { sandbox: string };

export const SANDBOX_RETIRED =
  "Its sandbox is retired, so it cannot be accepted. Close it instead.";

/** The acceptance would cover whichever sandbox has the name now. */
function acceptable<View extends Pick<FindingView, "retiredSandbox">>(view: View): View {
  if (view.retiredSandbox) throw new Problem(409, SANDBOX_RETIRED);
  return view;
}

async function causeSubject(
  { store }: Service,
  { sandbox, id }: { sandbox: string; id: string },
  given: Given["severity"],
): Promise<Subject> {
  const { items } = await store.listCauses({ sandbox, id, state: "open", limit: 1 });
  const severity = given ?? items[0]?.severity;
  if (severity) return { sandbox, probe: ANY_PROBE, target: null, cause: id, severity };
  throw new UsageError("severity: no such cause is open there, so give the worst that is accepted");
}

export async function subjectOf(service: Service, given: Given): Promise<Subject> {
  const { store, catalogue, config } = service;
  const { causeNumber, findingId, sandbox, cause, severity, probe, target } = given;
  const isClear =
    [causeNumber, findingId, cause, probe].filter(Boolean).length === 1 &&
    Boolean(sandbox) === Boolean(cause ?? probe) &&
    (!target || probe);
  if (!isClear) throw new UsageError(SUBJECT_RULE);
  if (causeNumber) {
    return causeSubject(
      service,
      acceptable(found(await store.getCause(causeNumber), NO_CAUSE)),
      severity,
    );
  }
  if (sandbox && cause)
    return causeSubject(service, { sandbox, id: config.unexpand(cause) }, severity);
  if (severity) throw new UsageError("severity: only a cause is accepted up to a severity");
  if (!sandbox || !probe) {
    const finding = acceptable(found(await store.getFinding(Number(findingId)), noSuch("finding")));
    return { sandbox: finding.sandbox, probe: finding.probe, target: finding.target };
  }
  const ids = catalogue.map(({ id }) => id);
  if (!ids.includes(probe))
    throw new UsageError(`probe: there is no such probe. ${suggest(probe, ids)}`);
  return { sandbox, probe, target: target ? config.unexpand(target) : null };
}
