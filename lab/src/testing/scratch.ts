// Files that last as long as the lab.
import { chmodSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Where an audit in the lab keeps what it remembers. */
export const STATE_FOLDER = "/home/operator/.local/state/fencewalk";

export function scratchFolder(): string {
  const folder = mkdtempSync("/srv/scratch-");
  chmodSync(folder, 0o755);
  return folder;
}

export function scratchFile(content: string | Buffer): string {
  const file = join(scratchFolder(), "file");
  writeFileSync(file, content);
  return file;
}

/** A new folder with these files. A name that ends in a slash is a folder. */
export function folderWith(files: Record<string, string> = {}): string {
  const root = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(name.endsWith("/") ? path : dirname(path), { recursive: true });
    if (!name.endsWith("/")) writeFileSync(path, content);
  }
  return root;
}
