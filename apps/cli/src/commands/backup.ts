import { plainText, UsageError } from "@fencewalk/core";
import * as service from "@fencewalk/service";
import { counted } from "../counted.ts";
import { EXIT } from "../exit-codes.ts";
import { stopSignal } from "../stop-signal.ts";
import { storageOptions } from "../storage-options.ts";

export interface BackupFlags {
  file: string;
  data: string;
  isDataNamed: boolean;
  force?: boolean;
}

function placeOf(root: string, { file, data, isDataNamed }: BackupFlags): service.StorageOptions {
  if (file === "-" || file.trim() === "") {
    throw new UsageError("A backup is a file, and does not pass through a pipe.\n  Give its path.");
  }
  const place = storageOptions(root, data);
  if (!place.databaseUrl || !isDataNamed) return place;
  // Halfway through a move to Postgres both are at hand, and the wrong one would go unnoticed.
  throw new UsageError(
    "Both --data and DATABASE_URL are given.\n  Unset DATABASE_URL to use the folder, or leave out --data to use Postgres.",
  );
}

function contents({ rows }: service.Copied): string {
  const sandboxes = counted(rows.sandboxes ?? 0, "sandbox", "sandboxes");
  return `${sandboxes}, ${counted(rows.audits ?? 0, "audit")} and ${counted(rows.findings ?? 0, "finding")}`;
}

function access({ tokens }: service.Restored): string {
  const sessions = "No login to the dashboard was restored.";
  if (tokens.length === 0) return `${sessions} The backup has no active token.`;
  const width = Math.max(...tokens.map(({ role }) => role.length));
  return [
    `${sessions} These tokens work, even if they were revoked after the backup:`,
    ...tokens.map(({ name, role }) => `  ${role.padEnd(width)}  ${plainText(name)}`),
    "To revoke one, start the service and run: fencewalk tokens revoke NAME",
  ].join("\n");
}

async function unlessStopped(work: (signal: AbortSignal) => Promise<string>): Promise<number> {
  const signal = stopSignal();
  try {
    process.stdout.write(`${await work(signal)}\n`);
    return 0;
  } catch (error) {
    if (!signal.aborted) throw error;
    process.stderr.write("Stopped. Nothing was changed.\n");
    return EXIT.interrupted;
  }
}

export function backup(root: string, flags: BackupFlags): Promise<number> {
  const { file, force } = flags;
  return unlessStopped(async (signal) => {
    const copied = await service.backUp(placeOf(root, flags), { file, force, signal });
    return `Wrote ${plainText(file)}, with ${contents(copied)} from ${copied.place}.`;
  });
}

export function restore(root: string, flags: BackupFlags): Promise<number> {
  return unlessStopped(async (signal) => {
    const copied = await service.restore(placeOf(root, flags), { file: flags.file, signal });
    return `Restored ${contents(copied)}, as of ${copied.createdAt}, into ${copied.place}.\n${access(copied)}`;
  });
}
