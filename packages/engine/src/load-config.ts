// Finds the package's own files, and loads a config with the probes that it names.
import { createReadStream, existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import {
  type Config,
  errorCode,
  type LoadOptions,
  loadConfig,
  MAX_DOCUMENT_BYTES,
  type Probe,
  plainText,
  suggest,
  UsageError,
} from "@fencewalk/core";
import { loadCatalogue, type Snapshot } from "./probes/load.ts";

export interface ConfigOptions {
  /** A file's path, what such a file would hold, or its bytes. */
  config: string | object | Uint8Array;
  /** For a config that is in no file: how errors name it. Relative paths start beside it. */
  name?: string;
  /** For the config's variables and for drivers. By default, this process's. */
  env?: NodeJS.ProcessEnv;
  /** By default, every sandbox and no alert. */
  uses?: LoadOptions["uses"];
}

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "this is a folder, not a file",
  EACCES: "this user may not read it",
};

/** This file and the bundle that holds it are both three folders down. */
export const PACKAGE_ROOT = fileURLToPath(new URL("../../..", import.meta.url));

let snapshot: Snapshot | undefined;

/** The shipped probes, and then those in the operator's `own` folders. */
export function loadProbes(own: readonly string[] = []): Probe[] {
  // Parsing the shipped ones takes longer than an audit, so a build has done it.
  const built = join(PACKAGE_ROOT, "apps/cli/dist/probes.json");
  snapshot ??= existsSync(built) ? JSON.parse(readFileSync(built, "utf8")) : {};
  return loadCatalogue(join(PACKAGE_ROOT, "probes"), own, snapshot);
}

export async function configBytes(config: ConfigOptions["config"]): Promise<Uint8Array> {
  if (config instanceof Uint8Array) return config;
  if (typeof config !== "string") return Buffer.from(JSON.stringify(config));
  try {
    // One byte past the limit is enough for the loader to refuse it.
    return await buffer(createReadStream(config, { end: MAX_DOCUMENT_BYTES }));
  } catch (error) {
    const cause = CAUSES[errorCode(error)] ?? `it cannot be read (${errorCode(error)})`;
    const remedy = 'Name a config with --config, or have "fencewalk init" write one.';
    throw new UsageError(`${plainText(config)}: ${cause}\n  ${remedy}`);
  }
}

export function homeIn({ HOME }: NodeJS.ProcessEnv): string {
  return HOME || homedir();
}

export async function readConfig(
  options: ConfigOptions,
): Promise<{ config: Config; catalogue: Probe[] }> {
  const {
    config: given,
    name = "the config",
    env = process.env,
    uses = { alerts: false },
  } = options;
  const [file, home] = [typeof given === "string" ? given : name, homeIn(env)];
  const sudoUser = home === "/root" && env.SUDO_USER !== "root" ? env.SUDO_USER : undefined;
  let catalogue: Probe[] = [];
  const config = loadConfig(await configBytes(given), {
    file,
    folders: { config: dirname(resolve(file)), home, sudoUser },
    environment: env,
    probeIds: (folders) => {
      catalogue = loadProbes(folders);
      return catalogue.map((probe) => probe.id);
    },
    uses,
  });
  const unknown = uses.sandboxes?.find((each) => !config.sandboxNames.includes(each));
  if (unknown === undefined) return { config, catalogue };
  const remedy = suggest(unknown, config.sandboxNames);
  throw new UsageError(`${file} has no sandbox named "${plainText(unknown)}"\n  ${remedy}`);
}
