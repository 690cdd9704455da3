import type { KeyPath } from "../document/problem.ts";
import { asList, nearest, suggest } from "../document/shapes.ts";
import { isFields } from "../document/tree.ts";
import { sandboxComplaints, settingsComplaints } from "./consistency.ts";
import { DRIVER_TYPES } from "./driver-schema.ts";
import { PLACEHOLDER } from "./drivers/command.ts";
import type { Reading, Salvage } from "./entries.ts";
import { peerComplaints, peerNames, withPeers } from "./peers.ts";
import { type ProfileConfig, templateName } from "./profile.ts";
import { profileOnInstance } from "./profile-instance.ts";
import { resolveSandbox, type SandboxConfig } from "./sandbox.ts";
import type { SandboxIndexEntry } from "./sandbox-index.ts";
import { profileSchema, type SandboxEntry, type Settings, sandboxSchema } from "./schema.ts";

type Profiles = ReadonlyMap<string, Salvage<Settings>>;

/** With one of these wrong or misspelt, a complaint about the whole might only be its echo. */
const DECISIVE_KEYS = ["profile", "driver", "target", "families"];

const PROFILE_FLAGS = '"audit --profile PROFILE --docker NAME"';

function isSound({ entry, faultyKeys }: Salvage<unknown>): boolean {
  return entry !== undefined && !faultyKeys.some((key) => nearest(key, DECISIVE_KEYS));
}

/** A profile named x-… is only there for its anchor, and opens nothing to the API. */
export function hasTargets(name: string, raw: unknown): boolean {
  return !name.startsWith("x-") && isFields(raw) && asList(raw.targets).length > 0;
}

function readProfiles(reading: Reading, named: Set<unknown>, used: Set<unknown>): Profiles {
  const { top, reader, complaints, probeIds } = reading;
  const profiles = new Map<string, Salvage<Settings>>();
  if (!isFields(top.profiles) && asList(top.profiles).length > 0) {
    const remedy = 'Write each profile as "name:", with its settings indented below.';
    complaints.push({ path: ["profiles"], message: "expected names with settings", remedy });
    return profiles;
  }
  for (const [name, raw] of Object.entries(top.profiles ?? {})) {
    if (name.startsWith("x-") && !named.has(name)) continue;
    const path = ["profiles", name];
    const profile = reader.salvage(profileSchema, raw ?? {}, path, used.has(name));
    if (profile.entry) complaints.push(...settingsComplaints(profile.entry, path, probeIds));
    profiles.set(name, profile);
  }
  return profiles;
}

/** Joins an entry to its profile, and checks what can only be asked of the two together. */
function assemble(
  own: Salvage<SandboxEntry>,
  path: KeyPath,
  profiles: Profiles,
  { complaints, options, probeIds }: Reading,
): SandboxConfig | undefined {
  const { entry } = own;
  if (!entry) return undefined;
  complaints.push(...settingsComplaints(entry, path, probeIds));
  const profileName = entry.profile;
  const profile = profileName === undefined ? undefined : profiles.get(profileName);
  if (profileName !== undefined && !profile) {
    const remedy = (): string => suggest(profileName, [...profiles.keys()]);
    complaints.push({ path: [...path, "profile"], message: "there is no such profile", remedy });
    return undefined;
  }
  if (!isSound(own) || (profile && !isSound(profile))) return undefined;
  const driver = entry.driver ?? profile?.entry?.driver;
  if (!driver) {
    const remedy = `Add a driver here or to the profile, with one of the types ${DRIVER_TYPES.join(", ")}.`;
    complaints.push({ path: [...path, "driver"], message: "missing: a way in is needed", remedy });
    return undefined;
  }
  const sandbox = resolveSandbox(entry, profile?.entry, driver, options.folders);
  complaints.push(...sandboxComplaints(sandbox, path));
  return sandbox;
}

/** Checks that a profile with `targets` makes a whole sandbox, once it is given a target. */
function asTemplate(
  name: string,
  profile: Salvage<Settings>,
  { complaints, options }: Reading,
): ProfileConfig[] {
  const { entry } = profile;
  if (!entry?.targets?.length || !isSound(profile)) return [];
  const path = ["profiles", name];
  if (!entry.driver) {
    const message = "missing: a profile with targets needs a way in";
    complaints.push({
      path: [...path, "driver"],
      message,
      remedy: "Add a driver, or remove targets.",
    });
    return [];
  }
  const own = { name: templateName(name), target: PLACEHOLDER, accept: [] };
  const template = resolveSandbox(own, entry, entry.driver, options.folders);
  complaints.push(...sandboxComplaints(template, path));
  return [{ name, targets: entry.targets, template }];
}

function appliedProfile(
  name: string,
  profiles: Profiles,
  { complaints }: Reading,
): Settings | undefined {
  const profile = profiles.get(name);
  if (profile) return isSound(profile) ? profile.entry : undefined;
  const message = `there is no profile named "${name}"`;
  complaints.push({ path: ["profiles"], message, remedy: suggest(name, [...profiles.keys()]) });
  return undefined;
}

/** Checks every sandbox and profile, and gives those that were asked for, or only a worker's share. */
export function readSandboxes(
  reading: Reading,
  share?: readonly SandboxIndexEntry[],
): {
  sandboxes: SandboxConfig[];
  profiles: ProfileConfig[];
} {
  const { top, reader, complaints, options } = reading;
  const entries = asList(top.sandboxes);
  const rawProfiles = new Map(Object.entries(isFields(top.profiles) ? top.profiles : {}));
  const open = [...rawProfiles.keys()].filter((name) => hasTargets(name, rawProfiles.get(name)));
  const { instance, witness, checksOnly = options.uses.sandboxes === null } = options.uses;
  const hasProfiles = [...rawProfiles.keys()].some((name) => !name.startsWith("x-"));
  // The empty list must be written out, or a file that was cut short would retire every sandbox.
  const onlyTakesUploads = (options.uses.profiles || checksOnly) && Array.isArray(top.sandboxes);
  const needsNone =
    onlyTakesUploads ||
    witness ||
    instance ||
    (checksOnly && hasProfiles) ||
    (options.uses.profiles && open.length > 0);
  if (entries.length === 0 && !needsNone) {
    const orProfile = hasProfiles && !options.uses.profiles ? `, or use ${PROFILE_FLAGS}` : "";
    const orNone = options.uses.profiles ? ' To take only uploads, write "sandboxes: []".' : "";
    const remedy = `Add one under "sandboxes:", with a name and a driver${orProfile}.${orNone}`;
    complaints.push({ path: ["sandboxes"], message: "there is no sandbox to audit", remedy });
  }
  const shared = (isProfile: boolean): string[] | undefined =>
    share?.flatMap(({ name, profile }) => (!!profile === isProfile ? (profile?.name ?? name) : []));
  const wanted = new Set<unknown>(shared(false) ?? options.uses.sandboxes);
  const isWanted = (name: unknown): boolean =>
    (wanted.size === 0 && !share && !instance && options.uses.sandboxes !== null) ||
    wanted.has(name);
  const served = shared(true) ?? (options.uses.profiles ? open : []);
  const applied = instance ? [instance.profile] : [];
  const peers = new Set<unknown>(
    entries
      .filter((raw) => isWanted(reader.nameIn(raw)))
      .flatMap((raw) => [raw, rawProfiles.get(reader.nameIn(raw, "profile") ?? "")])
      .concat([...served, ...applied].map((name) => rawProfiles.get(name)))
      .flatMap(peerNames)
      .map((name) => reader.fill(name)),
  );
  const isUsed = (raw: unknown): boolean =>
    isWanted(reader.nameIn(raw)) || peers.has(reader.nameIn(raw));
  const names = new Set(reader.namesIn(entries).flatMap((name) => name ?? []));
  const profilesOf = (some: unknown[]): Set<unknown> =>
    new Set(some.map((raw) => reader.nameIn(raw, "profile")));
  const usedProfiles = new Set([...profilesOf(entries.filter(isUsed)), ...served, ...applied]);
  const profiles = readProfiles(
    reading,
    new Set([...profilesOf(entries), ...applied]),
    usedProfiles,
  );
  const templates = [...profiles].flatMap(([name, each]) =>
    open.includes(name) ? asTemplate(name, each, reading) : [],
  );
  for (const { name, template } of templates) {
    complaints.push(...peerComplaints(template.isolatedFrom, names, ["profiles", name]));
  }

  const used = entries.flatMap((raw, index) => {
    const path = ["sandboxes", index];
    const own = reader.salvage(sandboxSchema, raw, path, isUsed(raw), { name: "unnamed" });
    const sandbox = assemble(own, path, profiles, reading);
    const isolatedFrom = (sandbox ?? own.entry)?.isolatedFrom ?? [];
    complaints.push(...peerComplaints(isolatedFrom, names, path));
    return sandbox && isUsed(raw) ? sandbox : [];
  });
  const byName = new Map(used.map((sandbox) => [sandbox.name, sandbox]));
  if (instance) {
    const profile = appliedProfile(instance.profile, profiles, reading);
    const path = ["profiles", instance.profile];
    const sandbox = profile && profileOnInstance(profile, path, { names, byName }, reading);
    return { sandboxes: sandbox ? [sandbox] : [], profiles: [] };
  }
  return {
    sandboxes: used.filter(({ name }) => isWanted(name)).map((each) => withPeers(each, byName)),
    profiles: templates
      .filter(({ name }) => served.includes(name))
      .map((each) => ({ ...each, template: withPeers(each.template, byName) })),
  };
}
