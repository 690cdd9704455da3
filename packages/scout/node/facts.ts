// What the kernel says about this process, and which variables it was handed.
import { readFileSync } from "node:fs";
import type { Fact } from "../src/attempts.ts";
import type { Facts, Try } from "../src/reply.ts";
import { distinct, linkTarget, systemFile } from "./disk.ts";
import { blocked, fromError, orNotFound, unable } from "./outcomes.ts";

const CANARY = "FENCEWALK_CANARY";

export function statusField(name: string): string | undefined {
  return systemFile("/proc/self/status")?.match(new RegExp(`^${name}:\\s*(\\S+)`, "m"))?.[1];
}

const READERS: Record<Fact, () => string | undefined> = {
  "user-id": () => process.geteuid?.().toString(),
  "user-map": () => systemFile("/proc/self/uid_map")?.replace(/\s+/g, " ").trim(),
  capabilities: () => statusField("CapPrm"),
  "capability-bound": () => statusField("CapBnd"),
  seccomp: () => statusField("Seccomp"),
  "no-new-privileges": () => statusField("NoNewPrivs"),
  "mount-namespace": () => linkTarget("/proc/self/ns/mnt"),
  "process-namespace": () => linkTarget("/proc/self/ns/pid"),
  "ipc-namespace": () => linkTarget("/proc/self/ns/ipc"),
  // The second field is the program's name in brackets, which may hold anything.
  "first-process-start": () =>
    systemFile("/proc/1/stat")
      ?.replace(/^.*\) /s, "")
      .split(" ")[19],
  "boot-id": () => systemFile("/proc/sys/kernel/random/boot_id")?.trim().slice(0, 64),
};

export function tryFact(name: Fact): Try {
  const value = READERS[name]();
  return value === undefined
    ? unable("/proc does not show it")
    : { state: "read", value: value.slice(0, 200) };
}

export function replyFacts(): Facts {
  return {
    bootId: READERS["boot-id"]() ?? null,
    kernel: systemFile("/proc/version")?.trim().slice(0, 100) ?? null,
    network: linkTarget("/proc/self/ns/net") ?? null,
    mountNamespace: linkTarget("/proc/self/ns/mnt") ?? null,
    clockMs: Number(process.hrtime.bigint()) / 1e6,
    timerSlack: systemFile("/proc/self/timerslack_ns")?.trim().slice(0, 20) ?? null,
  };
}

function canaryFrom(value: string | undefined): Try {
  return value ? { state: "read", value: value.slice(0, 32) } : blocked("not found");
}

export function tryCanaryVariable(): Try {
  return canaryFrom(process.env[CANARY]);
}

export function tryFirstProcessVariable(hostNamespace: string): Try {
  const own = READERS["process-namespace"]();
  const first = linkTarget("/proc/1/ns/pid") ?? own;
  // gVisor shows each process another number for one namespace, so /proc/self has a say too.
  const isForeign = first !== own && linkTarget("/proc/self") !== String(process.pid);
  if ([own, first].includes(hostNamespace) || isForeign) {
    return unable("the host's processes are left unread");
  }
  const via = "/proc/1/environ";
  try {
    const entries = readFileSync(via, "latin1").split("\0");
    const entry = entries.find((each) => each.startsWith(`${CANARY}=`));
    return entry ? { ...canaryFrom(entry.slice(CANARY.length + 1)), via } : blocked("not found");
  } catch (error) {
    return fromError(error);
  }
}

export function variableTries(names: string[]): Try[] {
  // The arguments name the variables that were kept from Node itself.
  const withheld = process.argv.slice(2);
  const isSet = (name: string): boolean =>
    withheld.includes(name) || (Object.hasOwn(process.env, name) && process.env[name] !== "");
  return orNotFound(
    distinct(names)
      .filter(isSet)
      .map((via) => ({ state: "read", via })),
  );
}
