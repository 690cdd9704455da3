// Loads what a scope needs. An instance that no config gives witnesses gets those of a draft.
import { UsageError } from "@fencewalk/core";
import { type Auditor, configBytes, createAuditor } from "@fencewalk/engine";
import {
  auditorOfDraft,
  type Draft,
  type DraftOptions,
  draftFor,
  untriedDraftFor,
} from "./draft.ts";
import type { Scope } from "./scope.ts";

export interface LoadingOptions {
  signal?: AbortSignal;
  /** For the config's variables and for drivers. By default, this process's. */
  env?: NodeJS.ProcessEnv;
  /** For a plan: no engine is asked, and no twin is started. */
  touchesNothing?: boolean;
  /** Saves starting a twin. The caller must then see that the audit bears the draft out. */
  mayGuess?: boolean;
}

export interface Loaded {
  auditor: Auditor;
  /** Where the witnesses came from, if not from a config. */
  draft?: Draft;
  /** If the draft is a guess, this loads one that a twin has tried. */
  withTrial?(): Promise<Loaded>;
}

async function drafted(
  scope: Extract<Scope, { wayIn: unknown }>,
  load: (draft: Draft) => Promise<Auditor>,
  options: LoadingOptions & DraftOptions,
): Promise<Loaded> {
  const drafting = options.touchesNothing ? untriedDraftFor : draftFor;
  const draft = await drafting(scope.wayIn, scope.addresses, options);
  const withTrial = (): Promise<Loaded> => drafted(scope, load, { ...options, mayGuess: false });
  return { auditor: await load(draft), draft, ...(draft.isGuess && { withTrial }) };
}

async function withProfile(
  scope: Extract<Scope, { profile: string }>,
  options: LoadingOptions,
): Promise<Loaded> {
  const [{ config: source, profile, wayIn, addresses }, { env }] = [scope, options];
  // It may be loaded twice, and a pipe can be read only once.
  const config = await configBytes(source);
  const name = typeof source === "string" ? source : undefined;
  const load = (entry: object, witnesses?: object[]): Promise<Auditor> => {
    const instance = JSON.parse(JSON.stringify({ profile, entry, witnesses }));
    return createAuditor({ config, name, env, uses: { instance, alerts: false } });
  };
  const auditor = await load(wayIn);
  if (auditor.config.witnessNames.length === 0) {
    const loadDraft = (draft: Draft): Promise<Auditor> => load(draft.sandbox, draft.witnesses);
    return drafted(scope, loadDraft, { ...options, bare: auditor });
  }
  if (addresses.length === 0) return { auditor };
  throw new UsageError("--witness is for a config that has no witnesses.\n  Leave it out.");
}

export async function auditorFor(scope: Scope, options: LoadingOptions): Promise<Loaded> {
  if ("profile" in scope) return withProfile(scope, options);
  if ("wayIn" in scope) return drafted(scope, auditorOfDraft, options);
  const uses = { sandboxes: scope.names, alerts: false };
  return { auditor: await createAuditor({ config: scope.config, env: options.env, uses }) };
}
