import type { Config, DriverConfig, Instance } from "@fencewalk/core";
import type { CommandRun } from "./command.ts";

export interface DriverTools {
  config: Pick<Config, "driverEnvironment" | "redact" | "holdsCacheLogin">;
  /** For the journal of fresh instances. */
  stateFolder: string;
  signal?: AbortSignal;
  warn(warning: string): void;
}

/** Why a driver could not do its part, with the remedy. It is fit to be shown. */
export class DriverError extends Error {}

/** A way in that is ready to be taken once. */
export interface Transport {
  /** Runs the shell in the sandbox, and prints what that prints. */
  argv: string[];
  /** What the engine says is the digest of the instance's image, after a container's id. */
  image?(signal: AbortSignal): Promise<string>;
  /** The entry may replace the image, so it is no use to ask before. */
  mayPull?: boolean;
  /** Why what was entered may not be what the workload gets, with the remedy. */
  doubt?(run: CommandRun): string | undefined;
  /** Removes what was made for this entry. Without a run, the door was never taken. */
  close?(run?: CommandRun): Promise<void>;
}

/** What differs between the types of driver. */
export interface Driver {
  /** `shell` is `sh` alone if it is to read standard input, or else `sh` with its script. */
  open(driver: DriverConfig, shell: string[], tools: DriverTools): Transport | Promise<Transport>;
  /** The commands that an entry runs, for a plan. */
  preview(driver: DriverConfig): string[][];
  /**
   * A fresh instance of the same image under the engine's default runtime. It shows where the engine
   * is when the sandbox, having a kernel of its own, cannot.
   */
  sibling?(driver: DriverConfig, image: string): DriverConfig;
  /** The running instances that the selector matches. */
  list?(driver: DriverConfig, tools: DriverTools): Promise<Instance[]>;
}

export function environmentOf(
  driver: DriverConfig,
  { config }: Pick<DriverTools, "config">,
): Record<string, string> {
  return { ...config.driverEnvironment, ...driver.env };
}

/** The option with its value, in one word so that no value can be taken for an option. */
export function option(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`--${name}=${value}`];
}
