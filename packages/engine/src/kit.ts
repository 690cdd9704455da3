import type { Config, Probe } from "@fencewalk/core";
import type { Scout } from "@fencewalk/scout";
import type { EntryTools } from "./drivers/enter.ts";

/** All that it takes to enter the sandboxes of one config. */
export interface Kit {
  config: Config;
  catalogue: readonly Probe[];
  scout: Scout;
  /** For what must outlast the process, such as the journal of canaries. */
  stateFolder: string;
}

/** For an entry that is no part of an audit, and has no report to put warnings in. */
export function quietTools({ config, scout, stateFolder }: Kit, signal?: AbortSignal): EntryTools {
  return { config, scout, stateFolder, signal, runtime: "auto", warn: () => {} };
}
