// On a far host, `~` is the home of the user that files.via logs in as.

import { posix } from "node:path";
import type { SandboxConfig } from "@fencewalk/core";
import type { AuditTools } from "../../drivers/enter.ts";
import { DriverError } from "../../drivers/transport/driver.ts";
import type { HostInfo } from "../../model/canary.ts";
import { viaFailure, visitHost } from "./session.ts";

export function onHost(path: string, { home }: HostInfo): string {
  if (!path.startsWith("~")) return path;
  if (home === "~") throw new DriverError("Its user has no home for ~. Write the paths in full.");
  return posix.resolve(home, `.${path.slice(1)}`);
}

/** The sandbox with its workspace's path in full. The `~` stays if the host cannot be asked. */
export async function withFullWorkspace(
  sandbox: SandboxConfig,
  tools: AuditTools,
): Promise<SandboxConfig> {
  const { via, workspace } = sandbox.files;
  if (!via || !workspace?.host.startsWith("~")) return sandbox;
  try {
    const host = await visitHost(via, tools, (greeting) => onHost(workspace.host, greeting));
    return { ...sandbox, files: { ...sandbox.files, workspace: { ...workspace, host } } };
  } catch (error) {
    tools.warn(`${sandbox.name}: ${viaFailure(error)}`);
    return sandbox;
  }
}
