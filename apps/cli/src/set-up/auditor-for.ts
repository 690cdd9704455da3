// Loads what a scope needs. An instance that no config gives witnesses gets those of a draft.
import { UsageError } from "@fencewalk/core";
import { type Auditor, configBytes, createAuditor } from "@fencewalk/engine";
import { auditorOfDraft, type Draft, draftFor, untriedDraftFor } from "./draft.ts";
import type { Scope } from "./scope.ts";

export interface LoadingOptions {
  signal?: AbortSignal;
  /** For the config's variables and for drivers. By default, this process's. */
  env?: NodeJS.ProcessEnv;
  /** For a plan: no engine is asked, and no twin is started. */
  touchesNothing?: boolean;
}

interface Loaded {
  auditor: Auditor;
  /** Where the witnesses came from, if not from a config. */
  draft?: Draft;
}

async function withProfile(
  { config: source, profile, wayIn, addresses }: Extract<Scope, { profile: string }>,
  { signal, env, touchesNothing }: LoadingOptions,
): Promise<Loaded> {
  // It may be loaded twice, and a pipe can be read only once.
  const config = await configBytes(source);
  const name = typeof source === "string" ? source : undefined;
  const load = (entry: object, witnesses?: object[]): Promise<Auditor> => {
    const instance = JSON.parse(JSON.stringify({ profile, entry, witnesses }));
    return createAuditor({ config, name, env, uses: { instance, alerts: false } });
  };
  const auditor = await load(wayIn);
  if (auditor.config.witnessNames.length === 0) {
    const draft = touchesNothing
      ? await untriedDraftFor(wayIn, addresses, signal)
      : await draftFor(wayIn, addresses, signal, auditor);
    return { auditor: await load(draft.sandbox, draft.witnesses), draft };
  }
  if (addresses.length === 0) return { auditor };
  throw new UsageError("--witness is for a config that has no witnesses.\n  Leave it out.");
}

export async function auditorFor(scope: Scope, options: LoadingOptions): Promise<Loaded> {
  const { signal, env, touchesNothing } = options;
  if ("profile" in scope) return withProfile(scope, options);
  if ("names" in scope) {
    const uses = { sandboxes: scope.names, alerts: false };
    return { auditor: await createAuditor({ config: scope.config, env, uses }) };
  }
  const drafting = touchesNothing ? untriedDraftFor : draftFor;
  const draft = await drafting(scope.wayIn, scope.addresses, signal);
  return { auditor: await auditorOfDraft(draft), draft };
}
