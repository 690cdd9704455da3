// Finds out what a config needs for a sandbox that has only a driver.
import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";
import { networkInterfaces } from "node:os";
import { type DriverConfig, FRESH_START_TIMEOUT_MS } from "@fencewalk/core";
import { textOf } from "../discovery/processes.ts";
import { newToken } from "../model/token.ts";
import { enter, type ScoutTools } from "./enter.ts";
import { DRIVERS, pickInstance } from "./registry.ts";
import {
  DriverError,
  LINK_LOCAL,
  type Reachability,
  type Suggestion,
  type SuggestTools,
} from "./transport/driver.ts";

const MAX_WITNESSES = 4;
const TIMEOUT_MS = 1500;
const MAX_CONNECTIONS = 16;

/** `given` are addresses that the operator chose. */
export async function suggestConfig(
  driver: DriverConfig,
  { given, mayGuess = false }: { given: readonly string[]; mayGuess?: boolean },
  tools: ScoutTools,
): Promise<Suggestion> {
  const ownAddresses = oneAddressOfEachInterface();
  const testReachability: SuggestTools["testReachability"] = (addresses, twin, inside) =>
    reachability(addresses, twin, tools, inside);
  const more = { given, mayGuess, ownAddresses, ownAmong, testReachability };
  const found = await pickInstance(driver, tools)
    .then((one) => DRIVERS[one.type].suggest?.(one, { ...tools, ...more }))
    .catch((error): Partial<Suggestion> => {
      if (error instanceof DriverError) return { doubt: error.message };
      throw error;
    });
  const choices = [[...given], found?.addresses, ownAddresses.slice(0, MAX_WITNESSES)];
  return { ...found, addresses: choices.find((each) => each?.length) ?? ["127.0.0.1"] };
}

/** The default route's comes first. A sandbox with no such route reaches only the interface that it is on. */
function oneAddressOfEachInterface(): string[] {
  const main = /^(\S+)\t0{8}\t/m.exec(textOf("self", "net/route") ?? "")?.[1];
  return Object.entries(networkInterfaces())
    .sort(([a], [b]) => Number(b === main) - Number(a === main))
    .flatMap(([, all = []]) => {
      const usable = all.filter(({ address, internal }) => !internal && !LINK_LOCAL.test(address));
      return usable.find(({ family }) => family === "IPv4")?.address ?? [];
    });
}

/** Node does not list a bridge that nothing is plugged into, so each address is bound. */
async function ownAmong(addresses: readonly string[]): Promise<string[]> {
  const bound = addresses.map((host) => {
    const server = createServer((socket) => socket.destroy());
    return once(server.listen(0, host), "listening")
      .then(
        () => [host],
        () => [],
      )
      .finally(() => server.close());
  });
  return (await Promise.all(bound)).flat();
}

async function reachability(
  addresses: readonly string[],
  twin: DriverConfig,
  tools: ScoutTools,
  inside?: string,
): Promise<Reachability> {
  const heard = new Set<string>();
  const listen = async (host: string): Promise<{ host: string; send: string; server: Server }> => {
    const token = newToken();
    const server = createServer((socket) => {
      socket.unref().on("error", () => {});
      socket.once("data", (bytes) => {
        if (bytes.includes(token)) heard.add(host);
        socket.end("\n", () => socket.destroy());
      });
    });
    server.maxConnections = MAX_CONNECTIONS;
    await once(server.listen(0, host), "listening");
    return { host, send: `${token}\n`, server };
  };
  // An engine may take a bridge down at any moment.
  const listeners = (
    await Promise.all(addresses.map((host) => listen(host).catch(() => [])))
  ).flat();
  try {
    const attempts = listeners.map(({ host, send, server }) => {
      const { port } = server.address() as AddressInfo;
      return { do: "connect", host: inside ?? host, port, send } as const;
    });
    // The twin has to be made, which takes longer than entering the sandbox that it is modelled on.
    const fresh = { ...twin, startTimeoutMs: FRESH_START_TIMEOUT_MS };
    const run = await enter(fresh, { attempts, timeoutMs: TIMEOUT_MS }, tools);
    const failure = "failure" in run ? run.failure : undefined;
    return { heard: addresses.filter((host) => heard.has(host)), failure };
  } finally {
    for (const { server } of listeners) server.close();
  }
}
