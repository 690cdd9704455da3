// What this process has in common with another. All of it can be read without any privilege.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { locate, type Mount, mountsOf } from "../model/mount-table.ts";

/** A process may end at any moment, or be hidden. */
export function ifShown<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function textOf(pid: string, file: string): string | undefined {
  return ifShown(() => readFileSync(`/proc/${pid}/${file}`, "latin1").trim());
}

export function mountAt(pid: string, path: string): Mount | undefined {
  return ifShown(() => locate(mountsOf(pid), path));
}

export function sharesPath(pid: string, path: string): boolean {
  const [own, other] = [mountAt("self", path), mountAt(pid, path)];
  return own !== undefined && own.device === other?.device && own.root === other.root;
}

/** Only root may read another user's link to a namespace, but each network has files of its own. */
export function sharesNetwork(pid: string): boolean {
  const inode = (of: string): number => statSync(`/proc/${of}/net/dev`).ino;
  return ifShown(() => inode(pid) === inode("self")) ?? false;
}

/** Whether a program runs from the same root as this process. */
export function runsBeside(program: string): boolean {
  return (ifShown(() => readdirSync("/proc")) ?? []).some(
    (pid) => /^\d+$/.test(pid) && textOf(pid, "comm") === program && sharesPath(pid, "/"),
  );
}

const RESTRICTIONS: Record<string, (pid: string) => string | undefined> = {
  mounts: (pid) => mountAt(pid, "/")?.id,
  users: (pid) => textOf(pid, "uid_map"),
  "system calls": (pid) =>
    textOf(pid, "status")
      ?.match(/^Seccomp.*/gm)
      ?.join(),
  privileges: (pid) =>
    textOf(pid, "status")
      ?.match(/^(NoNewPrivs|CapBnd).*/gm)
      ?.join(),
};

/** Names the restrictions in which this process differs from another. */
export function restrictionsBeside(pid: string): string[] {
  const differing = Object.entries(RESTRICTIONS).filter(([, read]) => read(pid) !== read("self"));
  return [...differing.map(([name]) => name), ...(sharesNetwork(pid) ? [] : ["network"])];
}
