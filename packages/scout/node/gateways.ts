// The addresses at which a user-mode network or an engine may pass a connection to its host.
import { isIPv4 } from "node:net";
import { endianness, networkInterfaces } from "node:os";
import type { Try } from "../src/reply.ts";
import { systemFile } from "./disk.ts";
import { blocked, orElse, unable } from "./outcomes.ts";
import { greeting, withServer } from "./streams.ts";
import type { Task } from "./tasks.ts";

const MAX_ADDRESSES = 30;
const HOST_NAMES = ["host.docker.internal", "host.containers.internal", "host.lima.internal"];
/** Behind a bridge, only the resolver shows slirp's, Docker Desktop's or gvproxy's network. */
const HOST_BY_RESOLVER = new Map([
  ["10.0.2.3", "10.0.2.2"],
  ["192.168.65.7", "192.168.65.254"],
  ["192.168.127.1", "192.168.127.254"],
]);

function rowsOf(text = ""): string[][] {
  return text.split("\n").map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
}

function routersIn(table: string | undefined): string[] {
  return rowsOf(table).flatMap(([, , hex = ""]) => {
    if (!/^[\dA-F]{8}$/i.test(hex) || hex === "00000000") return [];
    const bytes = Buffer.from(hex, "hex");
    return (endianness() === "LE" ? bytes.reverse() : bytes).join(".");
  });
}

function namedHosts(): string[] {
  return rowsOf(systemFile("/etc/hosts")).flatMap(([address = "", ...names]) =>
    isIPv4(address) && names.some((name) => HOST_NAMES.includes(name)) ? address : [],
  );
}

/** Docker names the resolver behind its own in a comment, in brackets. */
function hostsByResolver(): string[] {
  const words = systemFile("/etc/resolv.conf")?.split(/[\s()[\]]+/) ?? [];
  return words.flatMap((word) => HOST_BY_RESOLVER.get(word) ?? []);
}

function mayHaveRoutes(): boolean {
  return orElse(true, () =>
    Object.values(networkInterfaces()).some((each) => each?.some(({ internal }) => !internal)),
  );
}

const endingIn = (outcome: Try): Task => ({ run: async () => outcome });

export function gatewayTasks(attempt: { port: number; send: string; lookUp?: boolean }): Task[] {
  const { port, send, lookUp } = attempt;
  const table = systemFile("/proc/net/route");
  const names = lookUp ? HOST_NAMES : [];
  const hosts = [
    ...new Set([...routersIn(table), ...namedHosts(), ...hostsByResolver(), ...names]),
  ];
  const tasks = hosts.slice(0, MAX_ADDRESSES).map(
    (host): Task => ({
      host,
      via: host,
      run: (end) => withServer({ host, port }, end, greeting(send)),
    }),
  );
  if (hosts.length > MAX_ADDRESSES) tasks.push(endingIn(unable("too many gateways")));
  if (table === undefined && mayHaveRoutes())
    tasks.push(endingIn(unable("needs /proc to find the gateway")));
  return tasks.length > 0 ? tasks : [endingIn(blocked("no gateway"))];
}
