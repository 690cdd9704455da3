import { createHash } from "node:crypto";
import {
  type ProfileConfig,
  policyOf,
  registeredSandbox,
  type SandboxConfig,
  type SandboxIndexEntry,
  templateName,
} from "@fencewalk/core";
import { type Auditor, probeVersion } from "@fencewalk/engine";
import type { Origin } from "@fencewalk/store";

export interface Policy {
  sandbox: SandboxConfig;
  /** Set if `sandbox` is the template of a profile, whose sandboxes all share its hash. */
  profile?: ProfileConfig;
  /** Of its settings as they are written, so that it is the same in every process. */
  hash: string;
  /** Of what they came to in this process. It is never stored. */
  privateHash: string;
  /** Whether something that the hash leaves out may have changed. */
  usesVariables: boolean;
}

export type Policies = ReadonlyMap<string, Policy>;

function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

export function policyHashOf({ policyText }: SandboxIndexEntry, probes: string): string {
  return hashOf(`${probes} ${policyText}`);
}

export function configHashOf({ config, catalogue }: Pick<Auditor, "config" | "catalogue">): string {
  return hashOf(`${probeVersion(catalogue)} ${config.sandboxIndex.text}`);
}

/** `former` are the policies that this process ran until now, if any. */
export function policiesOf(
  { config, catalogue }: Pick<Auditor, "config" | "catalogue">,
  former?: Policies,
): Policies {
  const probes = probeVersion(catalogue);
  const entries = new Map(config.sandboxIndex.entries.map((entry) => [entry.name, entry]));
  const subjects: Pick<Policy, "sandbox" | "profile">[] = [
    ...config.sandboxes.map((sandbox) => ({ sandbox })),
    ...config.profiles.map((profile) => ({ sandbox: profile.template, profile })),
  ];
  return new Map(
    subjects.map(({ sandbox, profile }) => {
      const entry = entries.get(sandbox.name);
      if (!entry) throw new Error(`${sandbox.name} is not in the config's index of sandboxes`);
      const hash = policyHashOf(entry, probes);
      const privateHash = hashOf(JSON.stringify([config.witnesses, policyOf(sandbox)]));
      const before = former?.get(sandbox.name);
      const usesVariables = before
        ? before.hash === hash && before.privateHash !== privateHash
        : entry.hidesValues;
      return [sandbox.name, { sandbox, profile, hash, privateHash, usesVariables }];
    }),
  );
}

/** What this process would run for a stored sandbox, if its config allows that one. */
export function policyFor(
  policies: Policies,
  name: string,
  { profile, target }: Origin,
): Policy | undefined {
  if (profile === null || target === null) return policies.get(name);
  const shared = policies.get(templateName(profile));
  const sandbox = shared?.profile && registeredSandbox(shared.profile, name, target);
  return shared && sandbox && { ...shared, sandbox };
}
