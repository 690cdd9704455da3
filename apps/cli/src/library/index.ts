// `import { audit } from "fencewalk"`. Its users see the types in public.d.ts, which this must fit.
import { setMaxListeners } from "node:events";
import { errorMessage, UsageError } from "@fencewalk/core";
import { jsonOf } from "../reports/json.ts";
import { runAudits } from "../run-audits.ts";
import { type Request, requestOf } from "./options.ts";
import type * as Public from "./public.d.ts";

export class FencewalkError extends Error implements Public.FencewalkError {
  override readonly name = "FencewalkError";
  declare readonly cause: unknown;

  constructor(
    readonly code: Public.ErrorCode,
    message: string,
    cause?: unknown,
  ) {
    super(message, cause === undefined ? undefined : { cause });
  }
}

function checked(options: unknown): Request {
  try {
    return requestOf(options);
  } catch (error) {
    throw new FencewalkError("bad_options", errorMessage(error));
  }
}

export const audit: typeof Public.audit = async (options) => {
  const { scope, env, signal: given } = checked(options);
  // An audit has many listeners. On the caller's own signal, Node would print a warning of them.
  const signal = AbortSignal.any(given ? [given] : []);
  setMaxListeners(0, signal);
  try {
    const report: Public.Report = jsonOf(await runAudits(scope, { signal, env }));
    // As it is printed: no key is undefined, and nothing is shared with another call.
    return JSON.parse(JSON.stringify(report));
  } catch (error) {
    if (given?.aborted) throw new FencewalkError("aborted", "The audit was aborted.", given.reason);
    if (error instanceof UsageError) throw new FencewalkError("bad_config", error.message);
    throw new FencewalkError("failed", `Fencewalk failed: ${errorMessage(error)}`, error);
  }
};
