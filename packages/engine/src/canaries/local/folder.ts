import {
  type BigIntStats,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  opendirSync,
  openSync,
  realpathSync,
} from "node:fs";
import { posix } from "node:path";
import { CANARY_NAME } from "../../model/canary.ts";

/** Linux's O_PATH, which Node does not export: it opens a folder that may be entered but not listed. */
const O_PATH = 0o10000000;
const HOLD = O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW;

/** Node gives these numbers a sign, which shows from 2^63 on. */
export function identity({ dev, ino }: BigIntStats): string {
  return `${BigInt.asUintN(64, dev)}:${BigInt.asUintN(64, ino)}`;
}

/** A folder that is held open, so that swapping its path for a link misleads nobody. */
export class Folder {
  private constructor(
    private readonly descriptor: number,
    readonly path: string,
  ) {}

  static root(): Folder {
    if (process.platform !== "linux") throw new Error("canaries can only be planted on Linux");
    return new Folder(openSync("/", HOLD), "/");
  }

  /** A path to the entry that does not depend on any name above it. */
  entry(name: string): string {
    return `/proc/self/fd/${this.descriptor}/${name}`;
  }

  child(name: string): Folder {
    return new Folder(openSync(this.entry(name), HOLD), posix.join(this.path, name));
  }

  status(): BigIntStats {
    return fstatSync(this.descriptor, { bigint: true });
  }

  statusOf(name: string): BigIntStats | undefined {
    return lstatSync(this.entry(name), { bigint: true, throwIfNoEntry: false });
  }

  /** In the kernel's order, without the canaries. */
  firstNames(limit: number): string[] {
    const names: string[] = [];
    const listing = opendirSync(this.entry("."));
    try {
      for (let next = listing.readSync(); next && names.length < limit; next = listing.readSync()) {
        if (!CANARY_NAME.test(next.name)) names.push(next.name);
      }
    } finally {
      listing.closeSync();
    }
    return names;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

export interface Descent {
  /** The deepest folder on the way to the path. */
  folder: Folder;
  /** The next name, if the path is no folder: a file, or the first part that does not exist. */
  rest?: string;
}

/** Links in the root, such as /home to /var/home, are the system's. Any other may be a sandbox's. */
function names(path: string): string[] {
  const [top = "", ...below] = path.split("/").filter(Boolean);
  const isLink = lstatSync(`/${top}`, { throwIfNoEntry: false })?.isSymbolicLink();
  return [...(isLink ? realpathSync(`/${top}`) : top).split("/").filter(Boolean), ...below];
}

/** Walks down an absolute path one name at a time, and refuses to follow a link. */
export function descend(path: string): Descent {
  let folder = Folder.root();
  try {
    const steps = names(path);
    for (const [index, name] of steps.entries()) {
      const status = folder.statusOf(name);
      const here = posix.join(folder.path, name);
      if (status?.isSymbolicLink()) {
        throw new Error(`${here} is a link, which a sandbox could have made; list the real path`);
      }
      if (!status?.isDirectory()) {
        if (status && index < steps.length - 1) throw new Error(`${here} is not a folder`);
        return { folder, rest: name };
      }
      const parent = folder;
      folder = parent.child(name);
      parent.close();
    }
    return { folder };
  } catch (error) {
    folder.close();
    throw error;
  }
}
