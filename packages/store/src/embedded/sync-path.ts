import fs from "node:fs";
import { join } from "node:path";

/** As many as Node has for files. */
const THREADS = 4;

/** Flushes a file, or a folder's list of names, to the disk. */
export function syncPath(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Several at a time, since a disk then commits them together. */
export async function syncTree(folder: string): Promise<void> {
  const waiting = [".", ...fs.readdirSync(folder, { recursive: true, encoding: "utf8" })].values();
  const syncWaiting = async (): Promise<void> => {
    for (const name of waiting) {
      const file = await fs.promises.open(join(folder, name), "r");
      await file.sync().finally(() => file.close());
    }
  };
  await Promise.all(Array.from({ length: THREADS }, syncWaiting));
}
