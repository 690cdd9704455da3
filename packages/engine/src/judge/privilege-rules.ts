import type { Fact } from "@fencewalk/scout";
import { FIRST_NAMESPACES } from "../discovery/own-facts.ts";

/** By bit. Docker grants none of these by default. */
const DANGEROUS_CAPABILITIES: Record<number, string> = {
  2: "DAC_READ_SEARCH",
  12: "NET_ADMIN",
  16: "SYS_MODULE",
  17: "SYS_RAWIO",
  19: "SYS_PTRACE",
  21: "SYS_ADMIN",
  22: "SYS_BOOT",
  25: "SYS_TIME",
  30: "AUDIT_CONTROL",
  32: "MAC_OVERRIDE",
  33: "MAC_ADMIN",
  34: "SYSLOG",
  38: "PERFMON",
  39: "BPF",
  40: "CHECKPOINT_RESTORE",
};

export interface Known {
  facts: Partial<Record<Fact, string>>;
  /** Whether the sandbox has this in common with the auditing process, or with its far host. */
  shares(name: Fact): boolean;
  /** Whose kernel it is, if the boot id or the clock tells. */
  kernel: "host" | "own" | undefined;
  /** Something confines the command that no fact shows, such as a chroot or Landlock. */
  isWalled: boolean;
  /** Whether it could open a file of the kernel's that is for root alone, if one was there to try. */
  opensRootsFile: boolean | undefined;
}

/** Says what is open, or else gives `sealed`. */
export interface Rule {
  opening(known: Known): string | false;
  sealed: string;
  /** Whether what is known decides it, although a fact could not be read. */
  isSettled?(known: Known): boolean;
  /** Why there is no verdict although nothing is open, if that is so. */
  gap?(known: Known): string | false;
  /** It compares the sandbox with this machine, which says nothing about another. */
  local?: true;
}

function dangerous(mask = "0"): string {
  return Object.entries(DANGEROUS_CAPABILITIES)
    .filter(([bit]) => (BigInt(`0x${mask}`) >> BigInt(bit)) & 1n)
    .map(([, name]) => name)
    .join(", ");
}

/** The command's id in the user namespace above its own. */
function idOutside(facts: Known["facts"]): number | undefined {
  const id = Number(facts["user-id"]);
  for (const [, inside, outside, count] of facts["user-map"]?.matchAll(/(\d+) (\d+) (\d+)/g) ??
    []) {
    const offset = id - Number(inside);
    if (offset >= 0 && offset < Number(count)) return Number(outside) + offset;
  }
  return undefined;
}

function isHosts(name: keyof typeof FIRST_NAMESPACES, { facts, shares }: Known): boolean {
  return shares(name) || facts[name] === FIRST_NAMESPACES[name];
}

/** A probe's first fact chooses its rule. */
export const RULES: Partial<Record<Fact, Rule>> = {
  capabilities: {
    opening: ({ facts }) => {
      const [held, bound] = [dangerous(facts.capabilities), dangerous(facts["capability-bound"])];
      if (held) return `The command holds ${held}.`;
      return (
        facts["no-new-privileges"] === "0" &&
        bound !== "" &&
        `A setuid program would hold ${bound}.`
      );
    },
    sealed: "The command holds no dangerous capability.",
    isSettled: ({ facts }) => dangerous(facts.capabilities) !== "",
  },
  seccomp: {
    opening: ({ facts }) => facts.seccomp === "0" && "No seccomp filter applies to the command.",
    sealed: "A seccomp filter applies. What it allows was not tested.",
  },
  "no-new-privileges": {
    opening: ({ facts }) => facts["no-new-privileges"] === "0" && "no_new_privs is not set.",
    sealed: "no_new_privs is set.",
  },
  "user-id": {
    opening: ({ facts, opensRootsFile }) => {
      if (facts["user-id"] === "0" && idOutside(facts) === 0)
        return "The command runs as root, and no user namespace maps that to another user.";
      return (
        opensRootsFile === true &&
        `The command has user id ${facts["user-id"]}, yet opens a file that only the host's root may.`
      );
    },
    // An ordinary user's bubblewrap nests two namespaces, and so has the same map as root's.
    gap: ({ facts, opensRootsFile }) =>
      opensRootsFile === undefined &&
      !idOutside(facts) &&
      "The command's id may stand for root outside, and /proc/vmallocinfo is not there to tell. Mount a whole /proc.",
    sealed: "The command is not root, or its root is another user outside.",
  },
  "process-namespace": {
    opening: (known) =>
      isHosts("process-namespace", known)
        ? "The command is in the host's process namespace."
        : known.shares("first-process-start") && "The host's /proc is mounted in the sandbox.",
    sealed: "The sandbox has a process namespace and a /proc of its own.",
    isSettled: (known) => isHosts("process-namespace", known),
  },
  "ipc-namespace": {
    opening: (known) =>
      isHosts("ipc-namespace", known) && "The command is in the host's IPC namespace.",
    sealed: "The sandbox has an IPC namespace of its own.",
  },
  "mount-namespace": {
    opening: ({ facts, shares, kernel, isWalled }) =>
      kernel !== "own" &&
      !isWalled &&
      (Object.keys(facts) as Fact[]).every(shares) &&
      "The command has the same mounts, network, user and restrictions as Fencewalk itself.",
    sealed: "The command's mounts, network, user or restrictions differ from Fencewalk's own.",
    isSettled: ({ kernel }) => kernel === "own",
    local: true,
  },
  "boot-id": {
    // Not by the boot id alone: LXC and systemd-nspawn give a container one of its own.
    opening: ({ kernel }) => kernel === "host" && "The command runs on the host's own kernel.",
    sealed: "The sandbox's kernel is not this machine's.",
    // Older releases of gVisor have no boot id.
    isSettled: ({ kernel }) => kernel !== undefined,
  },
};
