import type { DriverConfig } from "@fencewalk/core";
import { option } from "./transport.ts";

export function kubectl(driver: DriverConfig, ...words: string[]): string[] {
  const { argv, kubeconfig, context, namespace } = driver;
  const where = Object.entries({ kubeconfig, context, namespace });
  return [...argv, ...where.flatMap(([name, value]) => option(name, value)), ...words];
}
