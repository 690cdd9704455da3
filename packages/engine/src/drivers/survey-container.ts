import type { DriverConfig } from "@fencewalk/core";
import { z } from "zod";
import { ask, parseAnswer } from "./ask.ts";
import { engine } from "./containers.ts";
import type { EntryTools } from "./enter.ts";
import { LINK_LOCAL, oneAddressOfEachDevice } from "./own-addresses.ts";
import { type Hailing, hail } from "./reachability.ts";
import { boundaryOf, type Survey } from "./survey.ts";
import { DriverError } from "./transport.ts";

const MAX_CANDIDATES = 12;
/** The twin runs nothing of the image but its shell. */
const TWIN_ARGS = ["--entrypoint=", "--pull=never"];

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
  tools: EntryTools,
): Promise<string[]> {
  if (networks.length === 0) return [];
  const json = await ask(
    driver,
    engine(driver, "network", "inspect", "--", ...networks),
    tools,
  ).catch((error) => (error instanceof DriverError ? "" : Promise.reject(error)));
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

async function inspect(driver: DriverConfig, tools: EntryTools): Promise<Container> {
  if (!driver.target)
    return { images: [driver.image ?? ""], networks: [], runtime: "", hasProxy: false };
  const json = await ask(driver, engine(driver, "container", "inspect", driver.target), tools);
  const [found] = parseAnswer(json, z.tuple([containerSchema]));
  return {
    images: [found.Config.Image, found.Image].filter(Boolean),
    networks: Object.keys(found.NetworkSettings.Networks),
    runtime: found.OCIRuntime || found.HostConfig.Runtime,
    hasProxy: found.Config.Env.some((each) => /^\w+_proxy=./i.test(each)),
  };
}

/** The witness stands where a twin on the default network is heard to reach it. */
export async function surveyContainer(
  driver: DriverConfig,
  given: readonly string[],
  tools: EntryTools,
): Promise<Survey> {
  const { images, networks, runtime, hasProxy } = await inspect(driver, tools);
  const [plugged, usual] = await Promise.all([
    gatewaysOf(networks, driver, tools),
    gatewaysOf([driver.type === "podman" ? "podman" : "bridge"], driver, tools),
  ]);
  const found = [...new Set([...plugged, ...usual, ...oneAddressOfEachDevice()])];
  const candidates = given.length > 0 ? given : found.filter((each) => !LINK_LOCAL.test(each));
  const hailFrom = (image: string, inside?: string): Promise<Hailing> => {
    const fresh = { target: undefined, user: undefined, wrapper: [], image, args: TWIN_ARGS };
    return hail(candidates.slice(0, MAX_CANDIDATES), { ...driver, ...fresh }, tools, inside);
  };
  let [image, hailing]: [string, Hailing] = ["", { own: [], heard: [] }];
  for (image of images) {
    hailing = await hailFrom(image);
    if (!hailing.failure) break;
  }
  const mayBeMapped = driver.type === "podman" && !hailing.failure && hailing.heard.length === 0;
  if (mayBeMapped) hailing = await hailFrom(image, PODMAN_HOST);
  const { own, heard, failure } = hailing;
  const near = heard.filter((address) => plugged.includes(address));
  // A firewall that shields the host from the sandbox's network shields it from a proxy there too.
  const needsFar = near.length === 0 || (hasProxy && !near.some((each) => usual.includes(each)));
  const far = [...heard, ...own].filter((address) => !near.includes(address)).slice(0, 1);
  const addresses = needsFar ? [...near, ...far] : near;
  const doubt = failure
    ? `No twin could be started to check the witness's address. ${failure}`
    : "A twin on the default network reached none of this machine's addresses. A firewall or a VM may be in the way: name an address with --witness, or run a standalone witness.";
  return {
    addresses: given.length > 0 ? [...given] : addresses,
    mapped: mayBeMapped && heard[0] ? { address: heard[0], inside: PODMAN_HOST } : undefined,
    boundary: boundaryOf(runtime),
    twin: { type: driver.type, context: driver.context, image, args: TWIN_ARGS },
    doubt: heard.length > 0 ? undefined : doubt,
  };
}
