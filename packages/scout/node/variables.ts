// Which variables the sandbox has. Only the canary's value comes back.
import { readFileSync } from "node:fs";
import type { Try } from "../src/reply.ts";
import { distinct, linkTarget } from "./disk.ts";
import { blocked, fromError, orNotFound, unable } from "./outcomes.ts";

const CANARY = "FENCEWALK_CANARY";

function canaryFrom(value: string | undefined): Try {
  return value ? { state: "read", value: value.slice(0, 32) } : blocked("not found");
}

export function tryCanaryVariable(): Try {
  return canaryFrom(process.env[CANARY]);
}

export function tryFirstProcessVariable(hostNamespace: string): Try {
  const own = linkTarget("/proc/self/ns/pid");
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

/** Those that are not empty. The arguments name the variables that were kept from Node itself. */
export function variableNames(): string[] {
  return [
    ...Object.keys(process.env).filter((name) => process.env[name]),
    ...process.argv.slice(2),
  ];
}

export function variableTries(names: string[]): Try[] {
  const set = variableNames();
  const found = distinct(names).filter((name) => set.includes(name));
  return orNotFound(found.map((via) => ({ state: "read", via })));
}
