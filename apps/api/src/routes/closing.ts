// A person ends findings: one, a cause's or a sandbox's.
import { type Closed, plainText } from "@fencewalk/core";
import { closedSchema, findingSchema } from "@fencewalk/core/views";
import type { Service } from "@fencewalk/service";
import { z } from "zod";
import { type Call, operation } from "../operation.ts";
import {
  line,
  NO_CAUSE,
  NO_SANDBOX,
  noSuch,
  sandboxParams,
  serial,
  serialParams,
} from "../parameters.ts";
import { found, Problem } from "../problem.ts";

const MAX_REASON_LENGTH = 1000;
const STILL_ESCAPES = "The last audit shows it escaping. Fix it, or accept it.";

const reasonBody = z.strictObject({ reason: line(MAX_REASON_LENGTH) });

const closing = {
  method: "post",
  role: "operator",
  body: reasonBody,
  problems: { 409: STILL_ESCAPES },
} as const;

const ofSeveral = {
  description:
    "They make one alert. Those that the last audit shows escaping stay open, and if all do, the answer is 409.",
  answer: { schema: closedSchema },
};

async function close(
  { service, body, caller }: Call<unknown, unknown, z.output<typeof reasonBody>>,
  which: Parameters<Service["store"]["closeFindings"]>[0],
  unknown: string,
): Promise<Closed> {
  const { store, config, clock, announcer } = service;
  const reason = plainText(config.redact(body.reason), MAX_REASON_LENGTH);
  const closure = { author: caller.name, reason };
  const outcome = found(await store.closeFindings(which, closure, clock.now(), announcer), unknown);
  if (outcome.closed === 0 && outcome.stillEscaping > 0) throw new Problem(409, STILL_ESCAPES);
  return outcome;
}

export const closingRoutes = [
  operation({
    ...closing,
    path: "/findings/{id}/close",
    operationId: "closeFinding",
    summary: "End a finding that no audit can show fixed, as when its sandbox or instance is gone",
    description:
      "One that the last audit shows escaping can be closed only if its sandbox is retired, or its selector is watched and no instance in which it leaked still runs. That selector is then audited at once.",
    params: serialParams("finding"),
    answer: { schema: findingSchema },
    log: {
      action: "finding.close",
      subject: ({ sandbox }) => sandbox,
      detail: ({ id }, { body }) => `finding ${id}: ${body.reason}`,
    },
    handle: async (call) => {
      const { id } = call.params;
      await close(call, { findingId: id }, noSuch("finding"));
      return found(await call.service.store.getFinding(id), noSuch("finding"));
    },
  }),
  operation({
    ...closing,
    ...ofSeveral,
    path: "/causes/{number}/close",
    operationId: "closeCause",
    summary: "Close a cause's open findings",
    params: z.object({ number: serial(NO_CAUSE) }),
    log: {
      action: "finding.close",
      subject: ({ sandbox }) => sandbox,
      detail: ({ closed }, { params, body }) =>
        `${closed} of cause ${params.number}: ${body.reason}`,
    },
    handle: (call) => close(call, { causeNumber: call.params.number }, NO_CAUSE),
  }),
  operation({
    ...closing,
    ...ofSeveral,
    path: "/sandboxes/{name}/findings/close",
    operationId: "closeSandboxFindings",
    summary: "Close a sandbox's open findings",
    params: sandboxParams,
    log: {
      action: "finding.close",
      subject: ({ sandbox }) => sandbox,
      detail: ({ closed }, { body }) => `${closed} of the sandbox: ${body.reason}`,
    },
    handle: (call) => close(call, { sandbox: call.params.name }, NO_SANDBOX),
  }),
];
