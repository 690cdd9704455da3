// What Linux knows of a witness's sockets, and what it threw away unread. Other systems do not say.
import { readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { endianness } from "node:os";
import type { Listener } from "../../model/listener.ts";
import { address6 } from "../../model/network-tables.ts";

/** A raw socket's row has its protocol's number in the place of a port. */
const ICMP = { v4: 1, v6: 58 };

function rowsOf(file: string): string[][] {
  try {
    const lines = readFileSync(`/proc/self/${file}`, "latin1").trim().split("\n");
    return lines.map((line) => line.trim().split(/\s+/));
  } catch {
    return [];
  }
}

/** The kernel prints an address as 32-bit words, in the machine's byte order. */
function addressIn(hex: string): string {
  const bytes = Buffer.from(hex, "hex");
  if (endianness() === "LE") bytes.swap32();
  return bytes.length === 4 ? bytes.join(".") : address6(bytes.toString("hex"));
}

function rowKey({ protocol, host, port }: Listener): { table: string; socket: string } {
  const table = `net/${protocol === "udp" ? "udp" : "raw"}${isIPv6(host) ? "6" : ""}`;
  return { table, socket: `${host} ${port || ICMP[isIPv6(host) ? "v6" : "v4"]}` };
}

/** Datagrams and pings that found these sockets' buffers full. */
export function droppedPackets(listeners: readonly Listener[]): number {
  const keys = listeners.filter(({ protocol }) => protocol !== "tcp").map(rowKey);
  let total = 0;
  for (const table of new Set(keys.map((key) => key.table))) {
    for (const row of rowsOf(table).slice(1)) {
      const drops = Number(row.at(-1));
      if (!drops) continue;
      const [hex = "", port = ""] = row[1]?.split(":") ?? [];
      const socket = `${addressIn(hex)} ${Number.parseInt(port, 16)}`;
      if (keys.some((key) => key.table === table && key.socket === socket)) total += drops;
    }
  }
  return total;
}

const LISTENING = "0A";
const EVERY_ADDRESS = ["0.0.0.0", "::"];

/** Whether some program would get what is sent to this address and port. */
export function isTaken({ protocol, host, port }: Listener): boolean {
  const tables = isIPv6(host) ? [`${protocol}6`] : [protocol, `${protocol}6`];
  return tables
    .flatMap((table) => rowsOf(`net/${table}`).slice(1))
    .some(([, local = "", , state]) => {
      const [hex = "", hexPort = ""] = local.split(":");
      if (Number.parseInt(hexPort, 16) !== port) return false;
      const isThere = [host, addressIn(hex)].some((each) => EVERY_ADDRESS.includes(each));
      return (protocol === "udp" || state === LISTENING) && (isThere || addressIn(hex) === host);
    });
}

/** Connections that found a queue full, at any port of this network namespace. */
export function droppedConnections(): number {
  const [names = [], counts = []] = rowsOf("net/netstat").filter(([kind]) => kind === "TcpExt:");
  return Number(counts[names.indexOf("ListenOverflows")]) || 0;
}

export function openFileLimit(): number {
  const row = rowsOf("limits").find(([, kind]) => kind === "open");
  return Number(row?.[3]) || Number.POSITIVE_INFINITY;
}
