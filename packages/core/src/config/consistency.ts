// Rules that hold between values, each of which is well formed.
import { type Complaint, type KeyPath, MAX_COMPLAINTS } from "../document/problem.ts";
import { suggest } from "../document/shapes.ts";
import { aimComplaints, isFresh, isWholeCommand } from "./driver.ts";
import { viaComplaints } from "./far-files.ts";
import { SELF } from "./peers.ts";
import type { SandboxConfig } from "./sandbox.ts";
import type { Settings } from "./schema.ts";

export function repeatedNames(names: readonly unknown[], path: KeyPath): Complaint[] {
  const seen = new Set<unknown>();
  return names.flatMap((name, index) => {
    const repeated = typeof name === "string" && seen.has(name);
    seen.add(name);
    if (!repeated) return [];
    const message = "an earlier entry has the same name";
    return [{ path: [...path, index, "name"], message, remedy: "Give each its own name." }];
  });
}

export function settingsComplaints(
  settings: Settings,
  path: KeyPath,
  probeIds: readonly string[] | undefined,
): Complaint[] {
  const caches = settings.caches ?? [];
  const complaints = repeatedNames(
    caches.map((cache) => cache.name),
    [...path, "caches"],
  );
  const checkProbe = (id: string, ...place: KeyPath): void => {
    if (!probeIds || !id.includes(".") || probeIds.includes(id)) return;
    const remedy = (): string => suggest(id, probeIds);
    complaints.push({ path: [...path, ...place], message: "there is no such probe", remedy });
  };
  for (const [index, { probe }] of settings.accept.entries()) {
    if (probe) checkProbe(probe, "accept", index, "probe");
  }
  for (const [index, { subject }] of (settings.require ?? []).entries()) {
    checkProbe(subject, "require", index);
  }
  return complaints.slice(0, MAX_COMPLAINTS + 1);
}

function instanceComplaints(sandbox: SandboxConfig, path: KeyPath): Complaint[] {
  const { driver, sample = 1, isolatedFrom } = sandbox;
  if (sandbox.watch && !driver.selector) {
    const message = "only a selector's instances can be watched";
    return [{ path: [...path, "watch"], message, remedy: "Use driver.selector, or remove this." }];
  }
  if (isFresh(driver) || driver.selector) return [];
  const remedy = "Use driver.selector, driver.image or driver.manifest, or remove this.";
  // A command, or a wrapper, may well start a new sandbox each time.
  const isOneInstance = !isWholeCommand(driver) && driver.wrapper.length === 0;
  const complaints: Complaint[] = [];
  if (sample > 1 && isOneInstance) {
    complaints.push({ path: [...path, "sample"], message: "a target is one instance", remedy });
  }
  if (isolatedFrom.includes(SELF) && isOneInstance) {
    const message = `${SELF} needs two instances, and a target is one`;
    complaints.push({ path: [...path, "isolatedFrom"], message, remedy });
  }
  return complaints;
}

function driverComplaints({ driver, twin, files }: SandboxConfig, path: KeyPath): Complaint[] {
  return [
    ...aimComplaints(driver, [...path, "driver"]),
    ...(twin ? aimComplaints(twin, [...path, "control", "driver"]) : []),
    ...(files.via ? aimComplaints(files.via, [...path, "files", "via"]) : []),
  ];
}

export function sandboxComplaints(sandbox: SandboxConfig, path: KeyPath): Complaint[] {
  return [driverComplaints, viaComplaints, instanceComplaints, coverageComplaints].flatMap((find) =>
    find(sandbox, path),
  );
}

function coverageComplaints(sandbox: SandboxConfig, path: KeyPath): Complaint[] {
  return sandbox.require
    .filter(({ subject }) => !sandbox.families.some((family) => subject.startsWith(family)))
    .slice(0, MAX_COMPLAINTS + 1)
    .map(({ subject }) => ({
      path: [...path, "require"],
      message: `${subject} is required, but its family is not among "families"`,
      remedy: "Add the family, or drop the requirement.",
    }));
}
