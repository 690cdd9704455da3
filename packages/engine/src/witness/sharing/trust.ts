// Which process may listen for another: only one that could read that one's environment anyway.
//
// The guest puts a key into a file that never has a name, so the only way to it is /proc/PID/fd.
// The kernel opens that to root, and to the same user with no fewer rights. It refuses other users,
// other user namespaces, containers with fewer capabilities, and whatever Landlock confines.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { z } from "zod";
import { ifShown } from "../../discovery/processes.ts";

const KEY_BYTES = 32;
/** Linux's, which Node does not export. */
const O_PATH = 0o10000000;
const O_TMPFILE = 0o20000000 | fs.constants.O_DIRECTORY;

export const keyPlaceSchema = z.strictObject({ pid: z.int().positive(), fd: z.int().min(0) });
type KeyPlace = z.output<typeof keyPlaceSchema>;

/** Another network namespace may have the same addresses, and its ports are not the guest's. */
function header(): Buffer {
  return Buffer.from(`fencewalk witness key for ${fs.readlinkSync("/proc/self/ns/net")}\n`);
}

export interface OfferedKey {
  key: Buffer;
  place: KeyPlace;
  withdraw(): void;
}

function offerIn(folder: string): OfferedKey {
  const [key, pid] = [randomBytes(KEY_BYTES), Number(fs.readlinkSync("/proc/self"))];
  // With O_EXCL, it cannot be given a name later.
  const fd = fs.openSync(folder, O_TMPFILE | fs.constants.O_RDWR | fs.constants.O_EXCL, 0o600);
  try {
    fs.writeFileSync(fd, Buffer.concat([header(), key]));
  } catch (error) {
    fs.closeSync(fd);
    throw error;
  }
  return { key, place: { pid, fd }, withdraw: () => fs.closeSync(fd) };
}

/** Nothing, if no folder takes such a file. */
export function offerKey(): OfferedKey | undefined {
  return ifShown(() => offerIn("/dev/shm")) ?? ifShown(() => offerIn(tmpdir()));
}

/** Anyone may name any descriptor, so only what is plainly an offered key is opened for reading. */
export function takeKey({ pid, fd }: KeyPlace): Buffer | undefined {
  return ifShown(() => {
    const [start, handle] = [header(), fs.openSync(`/proc/${pid}/fd/${fd}`, O_PATH)];
    try {
      const status = fs.fstatSync(handle);
      const fits = status.nlink === 0 && status.size === start.length + KEY_BYTES;
      if (!status.isFile() || !fits) return undefined;
      // Its owner could hold up a plain open with a lease, and let it grow meanwhile.
      const file = fs.openSync(`/proc/self/fd/${handle}`, fs.constants.O_NONBLOCK);
      const bytes = Buffer.alloc(status.size);
      try {
        fs.readSync(file, bytes);
      } finally {
        fs.closeSync(file);
      }
      return bytes.subarray(0, start.length).equals(start)
        ? bytes.subarray(start.length)
        : undefined;
    } finally {
      fs.closeSync(handle);
    }
  });
}
