import type { Facts, Items } from "@fencewalk/core";

/** By number, as linux/capability.h has them. */
const CAPABILITY_NAMES = `CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID
  SETPCAP LINUX_IMMUTABLE NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER
  SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE
  SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN
  SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE`.split(/\s+/);

const SECCOMP_MODES = ["off", "strict", "filter"];

function capabilitiesIn(mask = ""): string | undefined {
  if (!/^[0-9a-f]{1,16}$/.test(mask)) return undefined;
  const bits = BigInt(`0x${mask}`);
  return CAPABILITY_NAMES.filter((_, bit) => (bits >> BigInt(bit)) & 1n).join(", ");
}

/** Unknown without its first item. The kernel may be too old, or too much a stand-in, for the rest. */
function itemsOf(items: Record<string, string | undefined>): Items | undefined {
  if (Object.values(items)[0] === undefined) return undefined;
  return Object.fromEntries(
    Object.entries(items).map(([name, value]) => [name, value ?? "unknown"]),
  );
}

export function privilegeFacts(status: readonly string[]): Facts {
  const fields = new Map(
    status.map((line) => line.split(" ")).map(([name, ...rest]) => [name, rest]),
  );
  const numbers = (name: string): string[] | undefined => {
    const words = fields.get(`${name}:`);
    return words?.every((word) => /^\d{1,10}$/.test(word)) ? words : undefined;
  };
  const word = (name: string, words: string[]): string | undefined =>
    words[Number(numbers(name)?.[0])];
  const groups = numbers("Groups");
  return {
    user: itemsOf({
      user: numbers("Uid")?.[1],
      group: numbers("Gid")?.[1],
      groups: groups && (groups.join(", ") || "none"),
    }),
    capabilities: itemsOf({
      capabilities: capabilitiesIn(fields.get("CapPrm:")?.[0]),
      "capability bounding set": capabilitiesIn(fields.get("CapBnd:")?.[0]),
    }),
    seccomp: itemsOf({
      seccomp: word("Seccomp", SECCOMP_MODES),
      "no-new-privileges": word("NoNewPrivs", ["off", "on"]),
    }),
  };
}
