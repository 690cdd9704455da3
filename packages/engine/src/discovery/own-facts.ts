import { readFileSync, readlinkSync } from "node:fs";
import type { Fact } from "@fencewalk/scout";

/** The kernel gives its first namespaces these numbers on every machine. */
export const FIRST_NAMESPACES = {
  "process-namespace": "pid:[4026531836]",
  "ipc-namespace": "ipc:[4026531839]",
};

function statusField(name: string): string | undefined {
  return new RegExp(`^${name}:\\s*(\\S+)`, "m").exec(
    readFileSync("/proc/self/status", "latin1"),
  )?.[1];
}

const READERS: Partial<Record<Fact | "network-namespace" | "kernel", () => string | undefined>> = {
  "user-id": () => String(process.geteuid?.()),
  seccomp: () => statusField("Seccomp"),
  "no-new-privileges": () => statusField("NoNewPrivs"),
  "mount-namespace": () => readlinkSync("/proc/self/ns/mnt"),
  "process-namespace": () => readlinkSync("/proc/self/ns/pid"),
  "ipc-namespace": () => readlinkSync("/proc/self/ns/ipc"),
  "network-namespace": () => readlinkSync("/proc/self/ns/net"),
  // The start time is the 22nd field, and the name before the third may hold spaces.
  "first-process-start": () =>
    readFileSync("/proc/1/stat", "latin1").split(") ").at(-1)?.split(" ")[19],
  kernel: () => readFileSync("/proc/version", "latin1"),
  "boot-id": () => readFileSync("/proc/sys/kernel/random/boot_id", "ascii").trim(),
};

/** What a scout would report from the auditing process, if that can be read. */
export function ownFact(name: keyof typeof READERS): string | undefined {
  try {
    return READERS[name]?.();
  } catch {
    return undefined;
  }
}
