import type { z } from "zod";
import type { Complaint, KeyPath } from "../document/problem.ts";
import { readDocument } from "../document/read.ts";
import { asList, parseAt } from "../document/shapes.ts";
import { type Fields, isFields } from "../document/tree.ts";
import { UsageError } from "../text.ts";
import { type AlertConfig, alertSchema, isRouteKey } from "./alert.ts";
import { repeatedNames } from "./consistency.ts";
import { EntryReader, field, type Reading } from "./entries.ts";
import { absolute } from "./folders.ts";
import { complainOfLeaks, type Redactors, redactorsFor } from "./leaks.ts";
import type { LoadOptions } from "./load-options.ts";
import type { ProfileConfig } from "./profile.ts";
import { readSandboxes } from "./read-sandboxes.ts";
import type { SandboxConfig } from "./sandbox.ts";
import { readSandboxIndex, type SandboxIndex } from "./sandbox-index.ts";
import { outlineSchema, probeFoldersSchema } from "./schema.ts";
import { collectSecrets, withoutSecrets } from "./secrets.ts";
import { type ServiceConfig, serviceSchema } from "./service.ts";
import { type WitnessConfig, witnessSchema } from "./witness.ts";

export interface Config extends Redactors {
  witnesses: WitnessConfig[];
  /** Every witness in the file. */
  witnessNames: string[];
  /** Only those that were asked for. */
  sandboxes: SandboxConfig[];
  /** Those that have `targets`, in a process that asked for them. */
  profiles: ProfileConfig[];
  /** Empty, like the profiles, in a process that did not ask for those. */
  sandboxIndex: SandboxIndex;
  /** Every sandbox in the file. */
  sandboxNames: string[];
  /** The line on which each of them starts, or that of an instance's profile. */
  sandboxLines: ReadonlyMap<string, number>;
  alerts: AlertConfig[];
  /** Only what this process uses. */
  service: ServiceConfig;
  /** What drivers inherit: the operator's environment without Fencewalk's own secrets. */
  driverEnvironment: Record<string, string>;
}

function readList<T>(reading: Reading, key: string, schema: z.ZodType<T>, used: boolean): T[] {
  return asList(reading.top[key]).flatMap(
    (raw, index) => reading.reader.read(schema, raw, [key, index], used) ?? [],
  );
}

function readWitnesses({ top, reader, options }: Reading): WitnessConfig[] {
  const { uses, folders } = options;
  const audits = uses.sandboxes !== null && uses.pools?.length !== 0;
  const standalone = reader.namesIn(asList(top.witnesses).filter((raw) => field(raw, "url")));
  const own = uses.witness === true && standalone.length === 1 ? standalone[0] : uses.witness;
  return asList(top.witnesses).flatMap((raw, index) => {
    const used = audits || (!!own && reader.nameIn(raw) === own);
    const witness = reader.read(witnessSchema, raw, ["witnesses", index], used);
    // Another witness's entry may or may not parse here, as its variables happen to be set.
    if (uses.witness && !used) return [];
    return witness?.ca ? { ...witness, ca: absolute(witness.ca, folders) } : (witness ?? []);
  });
}

function interpret(
  value: unknown,
  complaints: Complaint[],
  lineOf: (path: KeyPath) => number,
  options: LoadOptions,
): Config {
  const { environment } = options;
  parseAt(outlineSchema, value ?? {}, [], complaints);
  const { instance } = options.uses;
  const top: Fields = {
    ...(isFields(value) && value),
    ...(instance?.witnesses && { witnesses: instance.witnesses }),
  };
  const reader = new EntryReader(environment, complaints);
  const folders = new EntryReader(environment, complaints)
    .read(probeFoldersSchema, top.probes, ["probes"], true)
    ?.map((folder) => absolute(folder, options.folders));
  const probeIds = options.probeIds([...new Set(folders)]);
  const reading = { top, reader, complaints, options, probeIds };
  for (const key of ["witnesses", "sandboxes", "alerts"]) {
    for (const complaint of repeatedNames(reader.namesIn(top[key]), [key]))
      complaints.push(complaint);
  }

  const alerts = readList(reading, "alerts", alertSchema, options.uses.alerts);
  const alertVariables = reader.references
    .splice(0)
    .flatMap(({ name, path }) => (isRouteKey(path[2]) ? [] : name));
  const { profiles: isService, alerts: sends, heartbeat: beats = sends, pools } = options.uses;
  const isUsed = (path: KeyPath): boolean =>
    path[1] === "heartbeat" ? beats : sends || !!isService;
  const service = reader.salvage(serviceSchema, top.service ?? {}, ["service"], isUsed).entry;
  const heartbeatVariables = reader.references
    .splice(0)
    .flatMap(({ name, path }) => (path[1] === "heartbeat" ? name : []));
  const witnesses = readWitnesses(reading);
  const tokenVariables = reader.references.flatMap(({ name, path }) =>
    path[2] === "token" ? name : [],
  );
  const secretVariables = [...alertVariables, ...heartbeatVariables, ...tokenVariables];
  const secrets = collectSecrets(environment, secretVariables, alerts, witnesses, service);
  const indexComplaints: Complaint[] = [];
  const sandboxIndex = readSandboxIndex(isService ? top : {}, environment, indexComplaints);
  const share = pools && sandboxIndex.entries.filter(({ pool }) => pools.includes(pool));
  const { sandboxes, profiles } = readSandboxes(reading, share);
  // Most mistakes in the index's keys have been found in the whole entries too.
  if (complaints.length === 0) for (const each of indexComplaints) complaints.push(each);
  const templates = profiles.map(({ template }) => template);
  complainOfLeaks(reading, secrets, { witnesses, sandboxes, profiles });

  const sandboxNames = reader.namesIn(top.sandboxes).map(String);
  return {
    witnesses: pools?.length === 0 ? [] : witnesses,
    witnessNames: reader.namesIn(top.witnesses).map(String),
    sandboxes,
    profiles,
    sandboxIndex,
    sandboxNames,
    sandboxLines: new Map(
      instance
        ? sandboxes.map(({ name }) => [name, lineOf(["profiles", instance.profile])])
        : sandboxNames.map((name, index) => [name, lineOf(["sandboxes", index])]),
    ),
    alerts: options.uses.alerts ? alerts : [],
    service: Object.fromEntries(
      Object.entries(service ?? {}).filter(([key]) => isUsed(["service", key])),
    ),
    driverEnvironment: withoutSecrets(environment, secrets),
    ...redactorsFor(reading, secrets, [...sandboxes, ...templates]),
  };
}

/** Throws a UsageError that lists everything wrong with the file, and with the probes that it names. */
export function loadConfig(bytes: Uint8Array, options: LoadOptions): Config {
  const faults: string[] = [];
  const attempt = <T>(read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      faults.unshift(error.message);
      return undefined;
    }
  };
  const probeIds = (folders: readonly string[]): readonly string[] | undefined =>
    attempt(() => options.probeIds(folders));
  const config = attempt(() =>
    readDocument(options.file, bytes, (value, complaints, lineOf) =>
      interpret(value, complaints, lineOf, { ...options, probeIds }),
    ),
  );
  if (!config || faults.length > 0) throw new UsageError(faults.join("\n"));
  return config;
}
