import type { Probe, SandboxConfig, WitnessConfig } from "@fencewalk/core";
import type { Attempt } from "@fencewalk/scout";
import type { Planted } from "../canaries/canary-set.ts";
import type { Direction, Note } from "../isolation/note.ts";
import type { PlannedAttempt } from "../plan/attempts.ts";
import type { Directory, Target } from "./check.ts";
import type { CheckRun } from "./check-run.ts";
import type { Judge, Judgement } from "./judgement.ts";

/** What one audit has at hand once its canaries are planted. */
export interface AuditContext {
  sandbox: SandboxConfig;
  catalogue: readonly Probe[];
  canaries: Planted;
  /** Outlasts the process. */
  stateFolder: string;
  /** The target that the sandbox was given, and not an instance that its selector led to. */
  givenTarget?: string;
  /** The service runs it, and will again. */
  recurring: boolean;
}

/** A kind of target, which a probe names under `targets`. It decides what counts as proof. */
export interface Kind {
  /** What the config needs for there to be any target. */
  needs: string;
  /** All that a probe of this kind may do. */
  primitives: readonly Attempt["do"][];
  witnessed?: true;
  /** It shows that the sandbox's network works, and has a result only when it fails. */
  precondition?: true;
  /**
   * Its checks and attempts follow from the witnesses and the sandbox's `network`, `metadata` and
   * `boundary` alone, so they are kept from one audit to the next.
   */
  steady?: true;
  /** Follows from the config alone, and touches nothing. */
  list(sandbox: SandboxConfig, witnesses: readonly WitnessConfig[], probe: Probe): Target[];
  /** Adjusts a target to where the names in the config lead at the time of the audit. */
  refine?(target: Target, directory: Directory): Target;
  /** Without this, the probe's attempts are filled in for each variant. */
  attempts?(trial: CheckRun, setting: AuditContext): PlannedAttempt[];
  /** What is passed between this sandbox and the target's peer, in entries of their own. */
  notes?(trial: CheckRun, direction: Direction, setting: AuditContext): Note[];
  judge: Judge;
  /** Reads what `remember` noted. With a verdict from it, no attempt is made. */
  recall?(trial: CheckRun, setting: AuditContext): Judgement | undefined;
  /** Notes what a later audit must know. */
  remember?(trial: CheckRun, judgement: Judgement, setting: AuditContext): void;
}

export type Kinds = Record<string, Kind>;
