import { join } from "node:path";
import type { Config, Log, Probe } from "@fencewalk/core";
import type { Auditor } from "@fencewalk/engine";
import type { Announcer, Storage } from "@fencewalk/store";
import { announcerOf, type Listening } from "./announcer.ts";
import { Clock } from "./clock.ts";
import { configHashOf, type Policies, policiesOf } from "./policies.ts";
import { type IdentityOptions, ProcessIdentity } from "./process-identity.ts";
import { ReloadGate } from "./reload-gate.ts";
import { openStorage, type StorageOptions } from "./storage.ts";
import { UnrecordedProofs } from "./unrecorded-proofs.ts";
import { WriteWatch } from "./write-watch.ts";

/** What follows from the config. A reload replaces it, so read it from the service at each use. */
interface Settings {
  config: Config;
  configHash: string;
  catalogue: readonly Probe[];
  /** Of the sandboxes that this process audits. */
  policies: Policies;
  announcer: Announcer;
}

/** What the operations work on. */
export interface Service extends Storage, Settings {
  auditor: Auditor;
  log: Log;
  clock: Clock;
  identity: ProcessIdentity;
  reloadGate: ReloadGate;
  listening: Listening;
  installationId: string;
  unrecorded: UnrecordedProofs;
  writes: WriteWatch;
}

export type ServiceOptions = Pick<Service, "auditor" | "log"> & StorageOptions & IdentityOptions;

export function settingsOf(
  { config, catalogue }: Pick<Settings, "config" | "catalogue">,
  former: Pick<Service, "listening"> & { policies?: Policies },
): Settings {
  const announcer = announcerOf(config, catalogue, former.listening);
  const policies = policiesOf({ config, catalogue }, former.policies);
  const configHash = configHashOf({ config, catalogue });
  return { config, configHash, catalogue, announcer, policies };
}

export async function openService(options: ServiceOptions): Promise<Service> {
  const { auditor, log } = options;
  const own = { listening: {}, clock: new Clock(), identity: new ProcessIdentity(options) };
  const settings = settingsOf(auditor, own);
  const storage = await openStorage(options);
  const installationId = await storage.store.installationId();
  // Installations may share a state folder.
  const folder = join(auditor.stateFolder, "unrecorded", installationId);
  const unrecorded = new UnrecordedProofs(folder, log);
  const writes = new WriteWatch(storage, log);
  return {
    ...storage,
    ...settings,
    ...own,
    auditor,
    log,
    installationId,
    unrecorded,
    writes,
    reloadGate: new ReloadGate(),
  };
}
