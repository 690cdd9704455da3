// A profile of the config, applied to one instance that the config does not list.
import type { KeyPath } from "../document/problem.ts";
import { parseAt } from "../document/shapes.ts";
import { sandboxComplaints } from "./consistency.ts";
import { type DriverConfig, isFresh } from "./driver.ts";
import type { DriverEntry } from "./driver-schema.ts";
import type { Reading } from "./entries.ts";
import { peerComplaints, withPeers } from "./peers.ts";
import { resolveSandbox, type SandboxConfig } from "./sandbox.ts";
import { type SandboxEntry, type Settings, sandboxSchema } from "./schema.ts";

/** A parsed section has every key, and one that was not given must not override another section's. */
function overlaid(under: Partial<DriverEntry>, over: DriverEntry): DriverEntry {
  const given = Object.entries(over).filter(([, value]) => value !== undefined);
  return { ...under, ...Object.fromEntries(given), type: over.type };
}

/** With an image or a manifest, `args`, `user` and `delivery` say how an instance is made, not entered. */
function withoutAim(driver: DriverEntry): DriverEntry {
  const { target: _t, selector: _s, image: _i, manifest: _m, ...entering } = driver;
  const { args: _a, user: _u, delivery: _d, ...enteringFresh } = entering;
  return isFresh(driver) ? enteringFresh : entering;
}

/** What the profile says of its twin and its boundary wins over what was found out. */
function withSuggested(own: SandboxEntry, profile: Settings): SandboxEntry {
  const { program, env, cwd } = profile.driver ?? {};
  const twin = own.control && { driver: overlaid({ program, env, cwd }, own.control.driver) };
  return { ...own, control: profile.control ?? twin, boundary: profile.boundary ?? own.boundary };
}

function entersSame(one: DriverConfig, other: DriverConfig): boolean {
  const keys = ["type", "target", "context", "kubeconfig", "namespace", "port"] as const;
  return keys.every((key) => one[key] === other[key]);
}

/** `others` are the config's sandboxes that the profile may name under `isolatedFrom`. */
export function profileOnInstance(
  profile: Settings,
  path: KeyPath,
  others: { names: ReadonlySet<string>; byName: ReadonlyMap<string, SandboxConfig> },
  { complaints, options }: Reading,
): SandboxConfig | undefined {
  const given = parseAt(sandboxSchema, options.uses.instance?.entry, path, complaints);
  if (!given?.driver) return undefined;
  const { target, ...way } = given.driver;
  const written = profile.driver ?? way;
  if (written.type !== way.type) {
    const message = `this profile is for ${written.type}, and the instance is entered with ${way.type}`;
    const remedy = `Use a profile whose driver is of the type ${way.type}, or that has no driver.`;
    complaints.push({ path: [...path, "driver", "type"], message, remedy });
    return undefined;
  }
  const listed = profile.isolatedFrom ?? [];
  complaints.push(...peerComplaints(listed, others.names, path));

  const own = { ...withSuggested(given, profile), sample: 1, watch: false };
  const resolve = (driver: DriverEntry, aim?: string): SandboxConfig =>
    resolveSandbox(own, { ...profile, target: aim }, overlaid(driver, way), options.folders);
  const aimed = resolve(withoutAim(written), target);
  // A profile that a group shares lists the whole group, and this instance may be one of it.
  const isolatedFrom = [...new Set(listed)].filter((name) => {
    const peer = others.byName.get(name);
    return !peer || !entersSame(peer.driver, aimed.driver);
  });
  // An audit takes a peer of its own name for `self`.
  const name = isolatedFrom.includes(own.name) ? `${own.name}-instance` : own.name;
  const sandbox = { ...aimed, name, isolatedFrom };
  // The second instance for `self` comes from the profile's own selector, image or manifest.
  const hasMany = written.selector !== undefined || isFresh(written);
  const second = hasMany ? { ...resolve(written), name } : sandbox;
  complaints.push(...sandboxComplaints(hasMany ? { ...sandbox, isolatedFrom: [] } : sandbox, path));
  const { peers } = withPeers(sandbox, others.byName);
  return { ...sandbox, peers: peers.map((peer) => (peer === sandbox ? second : peer)) };
}
