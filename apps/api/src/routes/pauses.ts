import { sandboxSchema } from "@fencewalk/core/views";
import { type Operation, operation } from "../operation.ts";
import { NO_SANDBOX, sandboxParams } from "../parameters.ts";
import { found } from "../problem.ts";

function pausing(verb: "pause" | "resume", summary: string, description: string): Operation {
  return operation({
    method: "post",
    path: `/sandboxes/{name}/${verb}`,
    operationId: `${verb}Sandbox`,
    summary,
    description,
    role: "operator",
    params: sandboxParams,
    answer: { schema: sandboxSchema },
    log: { action: `sandbox.${verb}`, subject: ({ name }) => name },
    handle: async ({ service, params }) =>
      found(
        await service.store.setPaused(params.name, verb === "pause", service.clock.now()),
        NO_SANDBOX,
      ),
  });
}

export const pauseRoutes = [
  pausing(
    "pause",
    "Suspend a sandbox's schedule",
    "It is stale at once and does not go blind, though one that was blind stays so. A running audit finishes, and one that is requested, uploaded or set off by a late token still counts, for its own moment only. The pause ends if the sandbox leaves the config.",
  ),
  pausing("resume", "Resume a sandbox's schedule", "It is audited at once, unless it is uploaded."),
];
