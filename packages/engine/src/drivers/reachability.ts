import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";
import type { DriverConfig } from "@fencewalk/core";
import { newToken } from "../model/token.ts";
import { type EntryTools, enter } from "./enter.ts";

const TIMEOUT_MS = 1500;
const MAX_CONNECTIONS = 16;

interface Ear {
  host: string;
  token: string;
  server: Server;
  hasHeard: boolean;
}

async function listenAt(host: string): Promise<Ear | undefined> {
  const ear: Ear = { host, token: newToken(), server: createServer(), hasHeard: false };
  ear.server.maxConnections = MAX_CONNECTIONS;
  ear.server.on("connection", (socket) => {
    socket.unref().on("error", () => {});
    socket.once("data", (bytes) => {
      ear.hasHeard ||= bytes.includes(ear.token);
      socket.end("\n", () => socket.destroy());
    });
  });
  try {
    await once(ear.server.listen(0, host), "listening");
    return ear;
  } catch {
    return undefined;
  }
}

export interface Hailing {
  /** The addresses that this machine has. Only those are contacted. */
  own: string[];
  /** Those at which the twin's token arrived. A connection alone could have ended in a VM. */
  heard: string[];
  failure?: string;
}

/** Finds out at which of some addresses a twin reaches this very process, or which one `inside` leads to. */
export async function hail(
  addresses: readonly string[],
  twin: DriverConfig,
  tools: EntryTools,
  inside?: string,
): Promise<Hailing> {
  const ears = (await Promise.all(addresses.map(listenAt))).flatMap((ear) => ear ?? []);
  try {
    const attempts = ears.map(({ host, token, server }) => {
      const { port } = server.address() as AddressInfo;
      return { do: "connect", host: inside ?? host, port, send: `${token}\n` } as const;
    });
    const entry = await enter(twin, { attempts, timeoutMs: TIMEOUT_MS }, tools);
    return {
      own: ears.map(({ host }) => host),
      heard: ears.filter(({ hasHeard }) => hasHeard).map(({ host }) => host),
      failure: "failure" in entry ? entry.failure : undefined,
    };
  } finally {
    for (const { server } of ears) server.close();
  }
}
