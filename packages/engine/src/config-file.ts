import { createReadStream } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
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

/** It is given the folders of probes that the config names. */
type ProbeLoader = (own: readonly string[]) => Probe[];

interface Loaded {
  config: Config;
  catalogue: Probe[];
}

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "this is a folder, not a file",
  EACCES: "this user may not read it",
};

async function readBounded(file: string): Promise<Uint8Array> {
  try {
    // One byte past the limit is enough for the loader to refuse it.
    return await buffer(createReadStream(file, { end: MAX_DOCUMENT_BYTES }));
  } catch (error) {
    const cause = CAUSES[errorCode(error)] ?? `it cannot be read (${errorCode(error)})`;
    const remedy = 'Name a config with --config, or have "fencewalk init" write one.';
    throw new UsageError(`${plainText(file)}: ${cause}\n  ${remedy}`);
  }
}

export function parseConfig(
  bytes: Uint8Array,
  file: string,
  loadProbes: ProbeLoader,
  uses: LoadOptions["uses"],
): Loaded {
  let catalogue: Probe[] = [];
  const [home, { SUDO_USER }] = [homedir(), process.env];
  const sudoUser = home === "/root" && SUDO_USER !== "root" ? SUDO_USER : undefined;
  const config = loadConfig(bytes, {
    file,
    folders: { config: dirname(resolve(file)), home, sudoUser },
    environment: process.env,
    probeIds: (folders) => {
      catalogue = loadProbes(folders);
      return catalogue.map((probe) => probe.id);
    },
    uses,
  });
  const unknown = uses.sandboxes?.find((name) => !config.sandboxNames.includes(name));
  if (unknown === undefined) return { config, catalogue };
  const remedy = suggest(unknown, config.sandboxNames);
  throw new UsageError(`${file} has no sandbox named "${plainText(unknown)}"\n  ${remedy}`);
}

export async function readConfigFile(
  file: string,
  loadProbes: ProbeLoader,
  uses: LoadOptions["uses"],
): Promise<Loaded> {
  return parseConfig(await readBounded(file), file, loadProbes, uses);
}
