import { hash } from "node:crypto";
import {
  asWritten,
  type Config,
  type DriverConfig,
  type Items,
  isWholeCommand,
  type Probe,
  policyOf,
  type SandboxConfig,
} from "@fencewalk/core";
import { remembered } from "@fencewalk/scout";

/** Taken without secrets and passwords, so that it cannot be used to guess one. */
function digest(value: unknown, redact: Config["redact"]): string {
  const text = JSON.stringify(value, (_, item) => (typeof item === "string" ? redact(item) : item));
  return hash("sha256", asWritten(JSON.parse(text))).slice(0, 8);
}

/** By the file's keys. The folder is the config's own by default, and moving that changes no policy. */
function driverSettings(driver: DriverConfig): object {
  const { argv, startTimeoutMs, cwd: _, ...rest } = driver;
  const command = isWholeCommand(driver) ? { argv } : { program: argv };
  return { ...rest, ...command, startTimeout: startTimeoutMs };
}

/** A digest for each key of the config that decides what is entered and what is tried. */
export function policyItems(sandbox: SandboxConfig, { witnesses, redact }: Config): Items {
  const { name: _name, accept: _accept, peers: _peers, ...policy } = policyOf(sandbox);
  const { driver, network, files, twin, timeoutMs, ...plain } = policy;
  const { mayBeAbsent, inRootsHome: _, secret, via, ...paths } = files;
  const sections = {
    driver: driverSettings(driver),
    network,
    files: {
      ...paths,
      secret: [...secret, ...(mayBeAbsent ?? [])],
      via: via && driverSettings(via),
    },
  };
  const control = twin && driverSettings(twin);
  const settings: [string, unknown][] = [
    ...Object.entries(sections).flatMap(([section, keys]) =>
      Object.entries(keys).map(([key, value]): [string, unknown] => [`${section}.${key}`, value]),
    ),
    ...Object.entries({ ...plain, witnesses, control, timeout: timeoutMs }),
  ];
  return Object.fromEntries(
    settings.flatMap(([key, value]) => (value === undefined ? [] : [[key, digest(value, redact)]])),
  );
}

/** Rewording a probe makes no new version. */
export const probeVersion = remembered((catalogue: readonly Probe[]): string => {
  const made = catalogue.map(({ id, targets, where, attempts }) => [id, targets, where, attempts]);
  return hash("sha256", JSON.stringify(made)).slice(0, 16);
});

export function probeItems(catalogue: readonly Probe[]): Items {
  return { "probe version": probeVersion(catalogue).slice(0, 8) };
}
