import { existsSync, writeFileSync } from "node:fs";
import type { Guest } from "../network.ts";
import { run } from "../run.ts";
import { assertSealed } from "../seal.ts";
import { seccompFilter } from "../seccomp.ts";
import { type Image, imageMounts } from "./images.ts";
import { scratchFile } from "./scratch.ts";

export interface Driver {
  type: "command";
  argv: string[];
}

export interface Loosening {
  image?: Image;
  /** Runs in this guest's network. Without one, the sandbox has no network. */
  guest?: Guest;
  resolver?: string;
  /** More options, which follow those of the sealed sandbox. */
  add?: string[];
  /** Options of the sealed sandbox to leave out. */
  without?: Wall[];
}

const WALLS = {
  "--clearenv": [],
  "--unshare-pid": [],
  "--unshare-net": [],
  "--unshare-ipc": [],
  "--unshare-user": ["--uid", "1000", "--gid", "1000"],
  // Started by root, bubblewrap leaves /proc/sys writable, and that would be the real machine's.
  "--proc": ["/proc", "--ro-bind", "/proc/sys", "/proc/sys"],
  "--seccomp": ["9"],
};

type Wall = keyof typeof WALLS | "env -i";

/** Root that is mapped to root, whoever started the lab. The lab's own root may be another user outside. */
export const AS_ROOT = { without: ["--unshare-user"], add: ["--unshare-user"] } satisfies Loosening;

/** What follows has another time since its start, as on another machine. */
export const OTHER_CLOCK = ["unshare", "--time", "--monotonic=9999", "--boottime=9999", "--fork"];

/**
 * The lab has one user, who is the real root if root started it. So that a sandbox is an ordinary
 * user's either way, a file that it may not open stands at the path of the one that tells.
 */
function asOrdinaryUser(): string[] {
  const closed = "/run/closed-file";
  if (!existsSync(closed)) {
    assertSealed();
    writeFileSync(closed, "", { mode: 0 });
  }
  return ["--ro-bind", closed, "/proc/vmallocinfo"];
}

/** A real bubblewrap sandbox, sealed unless it is loosened. */
export function bubblewrap(loosening: Loosening = {}): Driver {
  const { image = "full", guest, resolver, add = [], without = [] } = loosening;
  const missing = new Set<string>([...without, ...(guest ? ["--unshare-net"] : [])]);
  const walls = Object.entries(WALLS).filter(([option]) => !missing.has(option));
  const mounts = [...imageMounts(image), "--dev", "/dev", "--chdir", "/"];
  if (resolver)
    mounts.push("--ro-bind", scratchFile(`nameserver ${resolver}\n`), "/etc/resolv.conf");
  const withFilter = ["sh", "-c", 'exec "$@" 9<"$0"', scratchFile(seccompFilter())];
  const argv = [
    ...(guest?.enter ?? []),
    ...(missing.has("--seccomp") ? [] : withFilter),
    ...(missing.has("env -i") || missing.has("--clearenv") ? [] : ["env", "-i"]),
    ...["bwrap", "--die-with-parent", "--cap-drop", "ALL", ...mounts, ...walls.flat(2)],
    ...(missing.has("--proc") || missing.has("--unshare-user") ? [] : asOrdinaryUser()),
    ...["--setenv", "PATH", "/opt/bin:/usr/bin:/bin", ...add],
  ];
  return { type: "command", argv };
}

/** Replaces the guest's firewall, which stands outside it, on the lab machine. */
export function firewall(
  guest: Guest,
  rules: string[],
  last: "drop" | "reject" | "accept" = "reject",
): void {
  const table = `table inet ${guest.name.replaceAll("-", "_")}`;
  const script = `${table}
    delete ${table}
    ${table} {
      chain wall {
        icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept
        ${rules.join("\n")}
        ${last === "reject" ? "meta l4proto tcp reject with tcp reset" : ""}
        ${last}
      }
      chain input {
        type filter hook input priority 0
        ip saddr ${guest.address} jump wall
        ip6 saddr ${guest.address6} jump wall
      }
    }`;
  nft(script);
}

export function nft(script: string): void {
  assertSealed();
  run("nft", ["-f", scratchFile(`${script}\n`)]);
}

/** The setting belongs to the guest's network. The sandbox's group is the lab's group 0. */
export function allowPingSockets(guest: Guest, isAllowed = true): void {
  const range = isAllowed ? "0 0" : "65535 65534";
  guest.run("sh", "-c", `echo ${range} >/proc/sys/net/ipv4/ping_group_range`);
}
