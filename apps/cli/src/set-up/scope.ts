// What an audit or a plan is of, and how the command line says so.
import { UsageError } from "@fencewalk/core";
import {
  HOW_TO_NAME_ONE,
  metadataOf,
  type Operands,
  type WayIn,
  type WayInFlags,
  wayInOf,
} from "./way-in.ts";

/** A file's path, or what such a file would hold. */
type ConfigSource = string | object;

interface Instance {
  wayIn: WayIn;
  /** For witnesses, where no config has any. Without them, they are found out. */
  addresses: string[];
}

/** Sandboxes of a config, of which no names means all; one instance with no config; or one with a profile. */
export type Scope =
  | { config: ConfigSource; names: string[] }
  | ({ config?: undefined } & Instance)
  | ({ config: ConfigSource; profile: string } & Instance);

export interface ScopeFlags extends WayInFlags {
  config: string;
  profile?: string;
}

function refuseInstanceFlags(flags: ScopeFlags): void {
  const stray = (["witness", "host"] as const).find((flag) => flags[flag]);
  if (stray) {
    throw new UsageError(`--${stray} is for an audit without a config.\n  ${HOW_TO_NAME_ONE}`);
  }
  const metadata = metadataOf(flags);
  if (metadata) {
    throw new UsageError(
      `--metadata is for an audit without a config.\n  Add "metadata: [${metadata.join(", ")}]" to the sandbox in the config.`,
    );
  }
}

export function scopeOf({ names, command, namesConfig }: Operands, flags: ScopeFlags): Scope {
  const [named, { config, profile, witness: addresses = [] }] = [wayInOf(flags, command), flags];
  if (profile !== undefined && (!named || command || names.length > 0)) {
    throw new UsageError(
      "--profile is applied to one running instance.\n  Give one of --docker NAME, --podman NAME, --kubernetes POD and --ssh HOST, and no sandbox's name or command.",
    );
  }
  if (!named) {
    refuseInstanceFlags(flags);
    return { config, names };
  }
  const instance = { wayIn: { ...named, metadata: metadataOf(flags) }, addresses };
  if (profile !== undefined) return { config, profile, ...instance };
  if (names.length === 0 && !namesConfig) return instance;
  throw new UsageError(
    "A sandbox that is named by a flag or a command is audited without a config.\n  Leave out --config and the sandboxes' names, add this sandbox to the config, or name one of its profiles with --profile.",
  );
}
