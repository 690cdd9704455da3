// What every type of driver provides. Code outside a driver's folder knows it only by this.
import type { Config, DriverConfig, Instance, SandboxConfig } from "@fencewalk/core";
import type { InstanceRecord } from "../../model/scout-run.ts";
import type { CommandOptions, CommandRun } from "./subprocess.ts";

export interface DriverTools {
  config: Pick<Config, "driverEnvironment" | "redact" | "holdsCacheLogin">;
  /** For the journal of fresh instances. */
  stateFolder: string;
  signal?: AbortSignal;
  warn(warning: string): void;
  /** Takes what must be undone when this instance's audit ends. Without it, nothing is kept from one entry to the next. */
  atEnd?(undo: () => Promise<void>): void;
  /** For messages: where the config has the driver, and what it enters. Default: a sandbox's own. */
  naming?: { key: string; subject: string };
}

export const keyOf = ({ naming }: DriverTools): string => naming?.key ?? "driver";

/** Why a driver could not do its part, with the remedy. It is fit to be shown. */
export class DriverError extends Error {}

export interface ExecRequest extends Omit<CommandOptions, "cwd" | "signal"> {
  /** `sh` alone if it is to read standard input, or else `sh` with its script. */
  argv: string[];
}

export interface ExecResult extends CommandRun {
  /** Why what was entered may not be what the workload gets, with the remedy. */
  doubt?: string;
  /** Of an instance that is gone by now, and so cannot be inspected. */
  record?: InstanceRecord;
}

/** How an instance's record says that its workload is started. It wins over a look at the processes. */
export interface DeclaredEntry {
  user?: string;
  /** It goes before the config's. The process list shows it, so it holds no value. */
  wrapper: string[];
  /** What that wrapper reads from standard input. */
  input: string;
  doubt?: string;
}

export interface Inspection extends InstanceRecord {
  /** Only if the record has anything to say. It may ask the engine more. */
  declared?(tools: DriverTools): Promise<DeclaredEntry | undefined>;
}

export interface Abilities {
  /** A script in the arguments starts with the instance, and so sees its first moments. */
  prefersArguments?: boolean;
  /** A command may be too long with all three scouts in it, so each is sent in turn. */
  hasShortCommands?: boolean;
  /** The instance's network policy may come after it has started. */
  hasLatePolicy?: boolean;
  /** `exec` may replace the image, so it is no use to inspect before. */
  mayPull?: boolean;
  /** `exec` starts a process beside the workload, without what the entrypoint did. */
  skipsEntrypoint?: boolean;
  /** Such an `exec` heeds `user`. */
  choosesUser?: boolean;
  /** `inspect` may give `declared`. */
  mayDeclareEntry?: boolean;
}

export interface Remedies {
  /** What the driver's program says when it fails, and what to do. `key` is as in `naming`. */
  rules(driver: DriverConfig, key: string): [said: RegExp, remedy: string][];
  /** The operator writes the whole command, under `argv`, and not only its `program`. */
  isWholeCommand?: boolean;
  /** For a fresh instance: how to go round its image's entrypoint, and whether that is done. */
  entrypoint?(driver: DriverConfig, key: string): { bypass: string; isDone: boolean } | undefined;
}

/** What can be found out about a sandbox before it has a config. */
export interface Suggestion {
  /** Of this machine, for the witnesses. */
  addresses: string[];
  /** One of them that the sandbox's network gives another address. */
  mapped?: { address: string; inside: string };
  boundary?: SandboxConfig["boundary"];
  /** A driver, as it is written in a config. */
  twin?: Record<string, string | string[] | undefined>;
  /** Why egress may not be measurable. */
  doubt?: string;
  /** No twin has tried the addresses, so only an audit's own controls can bear them out. */
  isGuess?: boolean;
}

/** No witness is put at such an address: some machines answer for a metadata service there. */
export const LINK_LOCAL = /^169\.254\./;

export interface Reachability {
  /** Those at which the twin's token arrived. A connection alone could have ended in a VM. */
  heard: string[];
  failure?: string;
}

export interface SuggestTools extends DriverTools {
  /** The addresses that the operator chose, if any. */
  given: readonly string[];
  /** An IPv4 address for each of this machine's interfaces. */
  ownAddresses: string[];
  /** Whether the caller will ask again, without this, if a guess is not borne out. */
  mayGuess: boolean;
  /** Those of the addresses that this machine has. Only they may be contacted. */
  ownAmong(addresses: readonly string[]): Promise<string[]>;
  /** At which of its own addresses a twin reaches this very process, or which one `inside` leads to. */
  testReachability(addresses: string[], twin: DriverConfig, inside?: string): Promise<Reachability>;
}

export interface InstanceEvent {
  instance: Instance;
  change: "started" | "ended";
  /** By the engine's clock. */
  atMs: number;
}

/**
 * Tells of all that has happened since that time, as far as the engine remembers, and then of what
 * happens. An event may be told twice. It ends when the stream does.
 */
export type FollowEvents = (
  sinceMs: number,
  tell: (event: InstanceEvent) => void,
  tools: DriverTools,
) => Promise<void>;

/** Whatever fails in a way that the operator can mend throws a DriverError. */
export interface Driver {
  /** Runs a command in the sandbox, and removes whatever it made for that. */
  exec(driver: DriverConfig, request: ExecRequest, tools: DriverTools): Promise<ExecResult>;
  abilities?(driver: DriverConfig): Abilities;
  remedies: Remedies;
  /** The commands that an audit runs, for a plan. */
  preview(driver: DriverConfig): string[][];
  inspect?(driver: DriverConfig, tools: DriverTools): Promise<Inspection>;
  /**
   * A fresh instance of the same image under the engine's default runtime. It shows where the engine
   * is when the sandbox, having a kernel of its own, cannot.
   */
  sibling?(driver: DriverConfig, image: string): DriverConfig;
  /** What its instances are called, and the running ones that the selector matches. */
  instances?: {
    noun: string;
    list(driver: DriverConfig, tools: DriverTools): Promise<Instance[]>;
    /** Makes the function that follows the engine's events, and that is called again after each drop. */
    events(driver: DriverConfig): FollowEvents;
  };
  suggest?(driver: DriverConfig, tools: SuggestTools): Promise<Partial<Suggestion>>;
}

export function environmentOf(driver: DriverConfig, tools: DriverTools): Record<string, string> {
  return { ...tools.config.driverEnvironment, ...driver.env };
}

/** From the name of a container's runtime, or of a pod's runtime class. */
export function boundaryOf(runtime: string): Suggestion["boundary"] {
  if (/runsc|gvisor/i.test(runtime)) return "gvisor";
  return /kata|krun|firecracker/i.test(runtime) ? "vm" : undefined;
}
