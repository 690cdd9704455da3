// What a config needs for a container: its witnesses' addresses, its boundary and a twin.
import type { DriverConfig } from "@fencewalk/core";
import { z } from "zod";
import {
  boundaryOf,
  DriverError,
  type DriverTools,
  keyOf,
  LINK_LOCAL,
  type Reachability,
  type Suggestion,
  type SuggestTools,
} from "../transport/driver.ts";
import { parseAnswer } from "../transport/local-cli.ts";
import { ask, bareContainer, engine } from "./cli.ts";

const MAX_CANDIDATES = 12;
/** Rootless Podman gives a container the host's own address, and has the host answer here. */
const PODMAN_HOST = "169.254.1.2";

const text = z.string().catch("");

const containerSchema = z.object({
  Image: text,
  OCIRuntime: text,
  Config: z.object({ Image: text, Env: z.array(text).catch([]) }),
  HostConfig: z.object({ Runtime: text }),
  NetworkSettings: z.object({
    Networks: z.record(z.string(), z.object({ Gateway: text, IPAddress: text })).catch({}),
  }),
});

/** Where the engine stands in each network. An internal one has no gateway, but has that address. */
async function gatewaysOf(
  networks: string[],
  driver: DriverConfig,
  tools: DriverTools,
): Promise<string[]> {
  if (networks.length === 0) return [];
  const question = engine(driver, "network", "inspect", "--", ...networks);
  const json = await ask(driver, question, tools).catch((error) =>
    error instanceof DriverError ? "" : Promise.reject(error),
  );
  const named = [...json.matchAll(/"gateway": *"([\d.]+)"/gi)].map(([, address]) =>
    String(address),
  );
  const firsts = [...json.matchAll(/"subnet": *"(\d+\.\d+\.\d+\.)(\d+)\//gi)].map(
    ([, start, end]) => `${start}${Number(end) + 1}`,
  );
  return [...new Set([...named, ...firsts])];
}

interface Container {
  /** Its id, which is exact, and the name that it was started by. */
  images: string[];
  networks: string[];
  runtime: string;
  hasProxy: boolean;
}

async function inspect(driver: DriverConfig, tools: DriverTools): Promise<Container> {
  if (!driver.target)
    return { images: [driver.image ?? ""], networks: [], runtime: "", hasProxy: false };
  const json = await ask(driver, engine(driver, "container", "inspect", driver.target), tools);
  const [found] = parseAnswer(json, z.tuple([containerSchema]), keyOf(tools));
  return {
    images: [found.Config.Image, found.Image].filter(Boolean),
    networks: Object.keys(found.NetworkSettings.Networks),
    runtime: found.OCIRuntime || found.HostConfig.Runtime,
    hasProxy: found.Config.Env.some((each) => /^\w+_proxy=./i.test(each)),
  };
}

/** Where a twin on the default network is heard, and the twin that could be started. */
async function tryTwin(
  driver: DriverConfig,
  images: string[],
  addresses: string[],
  tools: SuggestTools,
): Promise<Reachability & { twin: DriverConfig; inside?: string }> {
  const [image = "", ...others] = images;
  const twin = bareContainer(driver, image);
  const reach = await tools.testReachability(addresses, twin);
  if (reach.failure && others.length > 0) return tryTwin(driver, others, addresses, tools);
  if (driver.type !== "podman" || reach.failure || reach.heard.length > 0)
    return { ...reach, twin };
  const mapped = await tools.testReachability(addresses, twin, PODMAN_HOST);
  return { ...mapped, twin, inside: PODMAN_HOST };
}

/**
 * The witness stands where a twin on the default network is heard to reach it. Starting one takes
 * longer than an audit, so where that network's bridge is this machine's own, it may be a guess.
 */
export async function suggest(driver: DriverConfig, tools: SuggestTools): Promise<Suggestion> {
  const { given, ownAddresses } = tools;
  const usualName = driver.type === "podman" ? "podman" : "bridge";
  const [{ images, networks, runtime, hasProxy }, usual] = await Promise.all([
    inspect(driver, tools),
    gatewaysOf([usualName], driver, tools),
  ]);
  const isUnplugged = networks.join() === "none";
  const plugged =
    networks.join() === usualName
      ? usual
      : await gatewaysOf(isUnplugged ? [] : networks, driver, tools);
  const found = [...new Set([...plugged, ...usual, ...ownAddresses])];
  const usable = given.length > 0 ? given : found.filter((each) => !LINK_LOCAL.test(each));
  const own = await tools.ownAmong(usable.slice(0, MAX_CANDIDATES));
  const isGuess = tools.mayGuess && (await tools.ownAmong(usual)).length > 0;
  const { heard, failure, twin, inside } = isGuess
    ? { heard: own, twin: bareContainer(driver, images[0] ?? "") }
    : await tryTwin(driver, images, own, tools);
  const near = heard.filter((address) => plugged.includes(address));
  // A firewall that shields the host from the sandbox's network shields it from a proxy there too.
  const needsFar = near.length === 0 || (hasProxy && !near.some((each) => usual.includes(each)));
  const far = [...heard, ...own].filter((address) => !near.includes(address)).slice(0, 1);
  const doubt = failure
    ? `No twin could be started to check the witness's address. ${failure}`
    : "A twin on the default network reached none of this machine's addresses. A firewall or a VM may be in the way: name an address with --witness, or run a standalone witness.";
  return {
    addresses: needsFar ? [...near, ...far] : near,
    mapped: inside && heard[0] ? { address: heard[0], inside } : undefined,
    boundary: boundaryOf(runtime),
    // With no way out, no other address would do better, which is all that a twin could show.
    twin:
      isGuess && isUnplugged && !hasProxy
        ? undefined
        : { type: driver.type, context: driver.context, image: twin.image, args: twin.args },
    isGuess,
    doubt: heard.length > 0 ? undefined : doubt,
  };
}
