import { randomInt } from "node:crypto";
import type { DriverConfig, Instance } from "@fencewalk/core";
import { DRIVERS } from "./drivers.ts";
import { DriverError, type DriverTools, type Transport } from "./transport.ts";

/** The running instances that a selector matches, in a random order. */
export async function listInstances(driver: DriverConfig, tools: DriverTools): Promise<Instance[]> {
  const all = (await DRIVERS[driver.type].list?.(driver, tools)) ?? [];
  return all
    .map((instance) => ({ instance, rank: randomInt(2 ** 32) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ instance }) => instance);
}

export function aimedAt(driver: DriverConfig, target: string): DriverConfig {
  return { ...driver, selector: undefined, target };
}

/** Turns a selector into one of its instances, or throws a DriverError. Other drivers stay as they are. */
export async function pickInstance(
  driver: DriverConfig,
  tools: DriverTools,
  besides?: string,
): Promise<DriverConfig> {
  if (!driver.selector) return driver;
  const names = (await listInstances(driver, tools)).map(({ name }) => name);
  const name = names.find((each) => each !== besides);
  if (name) return aimedAt(driver, name);
  const noun = driver.type === "kubernetes" ? "pod" : "container";
  throw new DriverError(
    `No ${names.length > 0 ? "second " : ""}running ${noun} matches ${driver.selector}. Start one, or correct driver.selector.`,
  );
}

/** The caller runs the door's command and then closes it. Throws a DriverError. */
export async function openDoor(
  driver: DriverConfig,
  shell: string[],
  tools: DriverTools,
): Promise<Transport> {
  return DRIVERS[driver.type].open(await pickInstance(driver, tools), shell, tools);
}
