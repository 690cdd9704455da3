import { posix } from "node:path";

export interface Folders {
  /** Where the config file is: relative paths start here. */
  config: string;
  home: string;
  /** Who ran sudo, if that made `home` root's. */
  sudoUser?: string | undefined;
}

export function absolute(path: string, folders: Folders): string {
  const expanded = path.replace(/^~(?=\/|$)/, () => folders.home);
  return posix.resolve(folders.config, expanded);
}
