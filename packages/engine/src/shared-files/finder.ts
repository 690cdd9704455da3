// Follows the paths that probes ask for, on the host. It sees names and links, and opens no file.
import { posix } from "node:path";
import picomatch from "picomatch";
import { type Host, isLink, type SearchAnswer, type SearchOrder } from "../canaries/hosts/host.ts";
import { type StatusOf, trace } from "../canaries/paths.ts";
import { CANARY_NAME } from "../model/canary.ts";
import type { Found } from "../model/shared-files.ts";
import { typeOf } from "./mounts.ts";

export const MAX_FOUND = 2000;
/** In one folder. Its plain entries mostly have the same rights, but each link may lead anywhere. */
const MAX_PLAIN = 64;
const MAX_LINKS = 128;
/** The sandbox can make links, and must not choose how long an audit follows them. */
const MAX_STEPS = 100_000;

/** For one audit, whose searches share one time limit. */
export class Finder {
  readonly unlisted = new Set<string>();
  isCut = false;
  private stepsLeft = MAX_STEPS;
  private readonly followed = new Map<string, Promise<Found[]>>();
  private readonly deadlineMs: number;

  constructor(
    readonly host: Host,
    readonly statusOf: StatusOf,
    timeoutMs: number,
  ) {
    this.deadlineMs = performance.now() + timeoutMs;
  }

  /** Never 0, which would mean no limit. */
  get leftMs(): number {
    return Math.max(1, Math.round(this.deadlineMs - performance.now()));
  }

  async search(order: Pick<SearchOrder, "tops" | "names" | "passOver">): Promise<SearchAnswer> {
    const answer = await this.host.search({ ...order, limit: MAX_FOUND, timeoutMs: this.leftMs });
    for (const folder of answer.unlisted) this.unlisted.add(folder);
    this.isCut ||= answer.isCut;
    return answer;
  }

  exists(path: string): Promise<boolean> {
    return this.statusOf(path).then(Boolean, () => this.giveUp(path).length > 0);
  }

  /** Also if it does not exist. Gives nothing if the way there may not be seen. */
  follow(path: string): Promise<Found[]> {
    const finding =
      this.followed.get(path) ??
      trace(this.counted, path).then(
        ({ path: real, entry, exists, steps }): Found[] => [
          { path, real, type: exists ? typeOf(entry) : "missing", steps },
        ],
        () => (this.isCut ? [] : this.giveUp(path)),
      );
    this.followed.set(path, finding);
    return finding;
  }

  /** What exists of that name in the folder. `*` may stand in its last part. */
  async match(folder: string, pattern: string): Promise<Found[]> {
    const path = posix.join(folder, pattern);
    const [parent, name] = [posix.dirname(path), posix.basename(pattern)];
    if (!name.includes("*")) return (await this.exists(path)) ? this.follow(path) : [];
    return (await this.exists(parent)) ? this.entriesOf(parent, name) : [];
  }

  async withContents(found: Found): Promise<Found> {
    return found.type === "folder" ? { ...found, holds: await this.entriesOf(found.real) } : found;
  }

  private async entriesOf(path: string, pattern = "*"): Promise<Found[]> {
    const order = { tops: [{ path, depth: 1 }], names: null, passOver: [], limit: MAX_FOUND };
    // A folder of programs may be larger than the limit, which is no failure.
    const { named, unlisted } = await this.host.search({ ...order, timeoutMs: this.leftMs });
    for (const folder of unlisted) this.unlisted.add(folder);
    this.isCut ||= this.leftMs === 1;
    const fits = picomatch(pattern, { dot: true });
    // Canaries come and go with other audits, and would take the places of the folder's own entries.
    const isSought = (name: string): boolean => fits(name) && !CANARY_NAME.test(name);
    const fitting = named.filter((each) => isSought(posix.basename(each))).sort();
    const entries = await Promise.all(
      fitting.map((each) => this.counted(each).catch(() => undefined)),
    );
    const links = fitting.filter((_, at) => isLink(entries[at])).slice(0, MAX_LINKS);
    const plain = fitting.filter((_, at) => !isLink(entries[at])).slice(0, MAX_PLAIN);
    return (await Promise.all([...plain, ...links].map((each) => this.follow(each)))).flat();
  }

  private readonly counted: StatusOf = (path) => {
    if (this.stepsLeft-- > 0) return this.statusOf(path);
    this.isCut = true;
    return Promise.reject(new Error("too many steps"));
  };

  private giveUp(path: string): [] {
    this.unlisted.add(posix.dirname(path));
    return [];
  }
}
