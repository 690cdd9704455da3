import type { SandboxConfig } from "@fencewalk/core";
import type { AuditTools } from "../../drivers/enter.ts";
import { hostMismatch } from "../../judge/canary-host.ts";
import { RemoteCanaries } from "./remote-canaries.ts";

const LEASE_MS = 60_000;

/**
 * What is wrong with a sandbox's `files.via`, with the remedy, or nothing. It starts a keeper and
 * has it write its journal, but plants no canary. With the boot id that a scout reported from the
 * sandbox, it also checks that the two are on one machine.
 */
export async function checkVia(
  sandbox: SandboxConfig,
  tools: AuditTools,
  bootId?: string | null,
): Promise<string | undefined> {
  if (!sandbox.files.via) return undefined;
  const canaries = new RemoteCanaries(sandbox.files.via, tools);
  const warnings: string[] = [];
  try {
    warnings.push(...(await canaries.sweep()));
    await canaries.plant([], LEASE_MS);
  } finally {
    warnings.push(...(await canaries.remove()));
  }
  const { failure, greeting } = canaries.farHost;
  if (failure) return failure;
  for (const warning of warnings) tools.warn(warning);
  return greeting && bootId !== undefined ? hostMismatch(sandbox, bootId, greeting) : undefined;
}
