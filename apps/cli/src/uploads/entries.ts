// A waiting upload's file name says all that ordering and dropping need, so that neither reads a file.

export interface Entry {
  name: string;
  /** Orders the entries of one folder. */
  timeMs: number;
  sandbox: string;
  hasEscape: boolean;
  /** The same for two uploads that say the same. */
  digest: string;
  id: string;
  bytes: number;
}

export interface Limits {
  bytes: number;
  count: number;
}

/** No sandbox's name has a plus sign. */
const NAME = /^(\d{15})\+([\w.-]+)\+(escape|other)\+(\w+)\+([\w-]+)\.json$/;

export function nameOf({ timeMs, sandbox, hasEscape, digest, id }: Omit<Entry, "name">): string {
  const parts = [String(timeMs).padStart(15, "0"), sandbox, hasEscape ? "escape" : "other"];
  return `${[...parts, digest, id].join("+")}.json`;
}

/** Gives nothing for a file that is no upload. */
export function parseName(name: string): Omit<Entry, "bytes"> | undefined {
  const [, time, sandbox = "", kind, digest = "", id = ""] = NAME.exec(name) ?? [];
  if (!time) return undefined;
  return { name, timeMs: Number(time), sandbox, hasEscape: kind === "escape", digest, id };
}

/** The oldest of each sandbox. `entries` are oldest first, here and below. */
export function firstOfEach(entries: readonly Entry[]): Entry[] {
  const firsts = new Map<string, Entry>();
  for (const entry of entries) if (!firsts.has(entry.sandbox)) firsts.set(entry.sandbox, entry);
  return [...firsts.values()];
}

export interface Dropped extends Entry {
  /** The upload before it says the same. */
  isRepeat: boolean;
}

/**
 * What must go for the rest to fit. First go repeats without an escape, then repeats of an escape,
 * which is still told by the upload before them, then changes, and only then new escapes.
 */
export function overflow(entries: readonly Entry[], limits: Limits): Dropped[] {
  let [bytes, count] = [entries.reduce((sum, each) => sum + each.bytes, 0), entries.length];
  const fits = (): boolean => bytes <= limits.bytes && count <= limits.count;
  if (fits()) return [];
  const lastDigests = new Map<string, string>();
  const candidates = entries.map((entry) => {
    const isRepeat = lastDigests.get(entry.sandbox) === entry.digest;
    lastDigests.set(entry.sandbox, entry.digest);
    return { ...entry, isRepeat };
  });
  const worth = ({ isRepeat, hasEscape }: Dropped): number =>
    2 * Number(!isRepeat) + Number(hasEscape);
  const dropped: Dropped[] = [];
  for (const entry of candidates.sort((a, b) => worth(a) - worth(b))) {
    if (fits()) break;
    dropped.push(entry);
    bytes -= entry.bytes;
    count--;
  }
  return dropped;
}
