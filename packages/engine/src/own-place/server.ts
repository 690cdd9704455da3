// Which program starts a driver's shell, if that is not a descendant of this process.
import { existsSync } from "node:fs";
import { type DriverConfig, leavesThisMachine, programOf } from "@fencewalk/core";
import { textOf } from "../discovery/processes.ts";

/** Engines mount a container's host name from a folder that is named by its id. */
const CONTAINER_ID = /(?<=(?:containers|sandboxes)\/)[0-9a-f]{64}/;
/** Podman cannot start a container by itself without this. */
const MONITORS = ["bin", "libexec/podman", "local/bin", "local/lib/podman"].map(
  (folder) => `/usr/${folder}/conmon`,
);

function isPodmanRemote({ context, env }: DriverConfig): boolean {
  const { CONTAINER_HOST, CONTAINER_CONNECTION } = { ...process.env, ...env };
  return Boolean(context || CONTAINER_HOST || CONTAINER_CONNECTION) || !MONITORS.some(existsSync);
}

/** `mounts` are the sandbox's, which give away an engine that a script hides. */
export function serverOf(driver: DriverConfig, mounts: readonly string[] = []): string | undefined {
  const program = programOf(driver);
  if (program === "docker") return "dockerd";
  if (program === "podman") return isPodmanRemote(driver) ? "podman" : undefined;
  if (driver.type === "kubernetes") return "kubelet";
  if (leavesThisMachine(driver)) return "sshd";
  const id = CONTAINER_ID.exec(mounts.find((line) => line.includes(" /etc/hostname ")) ?? "")?.[0];
  return id && !textOf("self", "mountinfo")?.includes(id) ? "dockerd" : undefined;
}
