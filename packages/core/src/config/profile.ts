import { DRIVER_RULES, type DriverType, TARGET_PATTERN } from "./driver-schema.ts";
import { SELF } from "./peers.ts";
import type { SandboxConfig } from "./sandbox.ts";

/** A profile with `targets`, from which the API may register sandboxes. */
export interface ProfileConfig {
  name: string;
  targets: string[];
  /** What each of its sandboxes is like, but for the name and the target. */
  template: SandboxConfig;
}

/** No real sandbox can have this name, so a template is never taken for one. */
export const templateName = (profile: string): string => `profile ${profile}`;

/**
 * A `*` never reaches into another part of a target: `eval-*` must not allow the ssh host
 * `eval-1@db` or `eval-1.example.com`, nor the path `eval-1/../..`.
 */
export function allowsTarget(
  { targets, driver }: { targets: readonly string[]; driver: DriverType },
  target: string,
): boolean {
  if (!TARGET_PATTERN.test(target) || target.includes("..")) return false;
  const anyText = `[${DRIVER_RULES[driver].wildcard ?? "\\w.-"}]*`;
  return targets.some((pattern) => {
    const literals = pattern.split(/\*+/).map((text) => text.replace(/[.[\]]/g, "\\$&"));
    return new RegExp(`^${literals.join(anyText)}$`).test(target);
  });
}

/** Gives undefined if the profile does not allow the target. */
export function registeredSandbox(
  { targets, template }: ProfileConfig,
  name: string,
  target: string,
): SandboxConfig | undefined {
  if (!allowsTarget({ targets, driver: template.driver.type }, target)) return undefined;
  const own = { ...template, name, driver: { ...template.driver, target }, peers: [] };
  const others = template.peers.filter((peer) => peer.name !== template.name);
  return { ...own, peers: template.isolatedFrom.includes(SELF) ? [own, ...others] : others };
}
