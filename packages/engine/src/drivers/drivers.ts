import type { DriverType } from "@fencewalk/core";
import { containers } from "./containers.ts";
import { kubernetes } from "./kubernetes.ts";
import { command, ssh } from "./launchers.ts";
import type { Driver } from "./transport.ts";

export const DRIVERS: Record<DriverType, Driver> = {
  command,
  docker: containers,
  podman: containers,
  kubernetes,
  ssh,
};
