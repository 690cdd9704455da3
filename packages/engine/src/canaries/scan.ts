// Finds what a protected path holds and leads to. Names and permissions only: no file is opened.

import { posix } from "node:path";
import type { ExistingFile, Step } from "@fencewalk/scout";
import type { PathScan } from "../model/canary.ts";
import { emptyScan, LIMITS } from "../model/canary.ts";
import { isWithin } from "../model/mount-table.ts";
import type { Entry, Host } from "./hosts/host.ts";
import { deviceOf, isFile, isFolder, isLink } from "./hosts/host.ts";
import type { Descent, StatusOf, Trace } from "./paths.ts";
import { BATCH, trace } from "./paths.ts";

const SYSTEM_FOLDERS = /^\/((usr|etc|opt|lib|lib64|bin|sbin|nix|gnu|snap|proc|sys|dev)(\/|$)|$)/;

/** A link may well lead to a certificate or a template that the system shows to everyone. */
function isPublic(path: string, entry: Entry): boolean {
  const mayHoldSecrets = isWithin(path, "/dev/shm") || (isFolder(entry) && isWithin(path, "/opt"));
  return SYSTEM_FOLDERS.test(path) && !mayHoldSecrets && (entry.mode & 0o4) !== 0;
}

const isTried = (entry?: Entry): boolean => isFile(entry) || isFolder(entry);

function existingFile(path: string, { identity, size, modifiedNs }: Entry): ExistingFile {
  return { path, identity, size, modifiedNs };
}

/** What decides who gets to an entry. Whoever enters a private folder may change all that it holds. */
function accessTo(entry: Entry, above: string): string {
  const own = `${deviceOf(entry)} ${entry.uid} ${entry.gid} ${entry.mode};`;
  if (above.endsWith("private") || above.endsWith(`;${own}`)) return above;
  return above + own + (isFolder(entry) && (entry.mode & 0o011) === 0 ? "private" : "");
}

interface Unlisted {
  path: string;
  entry: Entry;
  access: string;
  depth: number;
}

/** For one path. */
export class Scanner {
  private readonly scan = emptyScan();
  private readonly contents = new Set<string>();
  /** How many names of each file are still to be met. */
  private readonly otherNames = new Map<string, number>();
  private readonly accesses = { told: new Set<string>(), untold: new Set<string>() };
  private readonly visited = new Set<string>();
  private entries = 0;

  constructor(
    private readonly host: Host,
    private readonly statusOf: StatusOf,
    private readonly mountPoints: ReadonlySet<string>,
  ) {}

  async of({ folder, beside, file }: Descent): Promise<PathScan> {
    const { scan, accesses } = this;
    const path = file ? posix.join(folder, beside ?? "") : folder;
    this.addSteps((await trace(this.statusOf, path)).steps);
    if (file) this.countName(file);
    if (!beside) scan.folders.push(folder);
    // The list grows as links are found.
    for (const top of scan.folders) await this.walk(top, top === folder ? ";" : `${top};`);
    const hardLinked = [...this.otherNames].flatMap(([each, left]) => (left > 0 ? each : []));
    if (hardLinked.splice(LIMITS.told).length > 0) this.cut("hard links", path);
    const others = [...(await this.mountedBelow()), ...scan.linkTargets].map(
      (each) => each.identity,
    );
    return {
      ...scan,
      file: file && existingFile(path, file),
      contents: [...new Set([...this.contents, ...others, ...hardLinked])],
      hardLinked,
      hasUntoldAccess: [...accesses.untold].some((access) => !accesses.told.has(access)),
    };
  }

  private cut(kind: NonNullable<PathScan["gap"]>["kind"], at: string): void {
    this.scan.gap ??= { kind, at };
  }

  /** Breadth first, so that another host is asked once for each level. */
  private async walk(top: string, above: string): Promise<void> {
    const entry = await this.statusOf(top);
    const queue = entry ? [{ path: top, entry, access: accessTo(entry, above), depth: 0 }] : [];
    while (queue.length > 0 && this.entries <= LIMITS.entries) {
      const batch = queue.splice(0, BATCH).filter((each) => this.mayEnter(each));
      const room = LIMITS.entries - this.entries + 1;
      const listings = await this.host.list(
        batch.map(({ path }) => path),
        room,
      );
      const links: string[] = [];
      for (const [index, { path, access, depth }] of batch.entries()) {
        const { entries = [], cause } = listings[index] ?? {};
        if (cause && cause !== "ENOENT") this.cut("unlisted", path);
        this.entries += entries.length;
        if (this.entries > LIMITS.entries) this.cut("entries", path);
        for (const each of entries) {
          const below = { path: posix.join(path, each.text), access: accessTo(each, access) };
          if (isLink(each)) links.push(below.path);
          if (isTried(each)) this.note(each, below.access);
          if (isFolder(each)) queue.push({ ...below, entry: each, depth: depth + 1 });
        }
      }
      while (links.length > 0) await this.followAll(links.splice(0, BATCH));
    }
  }

  private mayEnter({ path, entry, depth }: Unlisted): boolean {
    if (this.visited.has(entry.identity)) return false;
    this.visited.add(entry.identity);
    if (depth > LIMITS.depth) this.cut("depth", path);
    return depth <= LIMITS.depth;
  }

  private note(entry: Entry, access: string): void {
    const isTold = this.contents.size < LIMITS.told;
    if (isTold) this.contents.add(entry.identity);
    this.accesses[isTold ? "told" : "untold"].add(access);
    this.countName(entry);
  }

  private countName(entry: Entry): void {
    if (!isFile(entry) || entry.links < 2) return;
    this.otherNames.set(entry.identity, (this.otherNames.get(entry.identity) ?? entry.links) - 1);
  }

  private async followAll(links: string[]): Promise<void> {
    const tracing = links.map((link) =>
      trace(this.statusOf, posix.basename(link), posix.dirname(link)).catch(() =>
        this.cut("unlisted", link),
      ),
    );
    for (const traced of await Promise.all(tracing)) if (traced) this.follow(traced);
  }

  private follow({ path, entry, exists, steps }: Trace): void {
    const { folders, linked, writeTargets } = this.scan;
    const isInside = (at: string): boolean => folders.some((top) => isWithin(at, top));
    const isShown = !!entry && isPublic(path, entry);
    const outside = steps.filter((step) => !isInside(step.path));
    this.addSteps(outside.filter((step) => !(isShown && SYSTEM_FOLDERS.test(step.path))));
    if (!entry || isInside(path) || !(exists ? isTried : isFolder)(entry)) return;
    // A folder of certificates has hundreds. Those past the limit are known by their identity alone.
    const isNew = exists && linked.length < LIMITS.told && !linked.includes(entry.identity);
    if (isShown && isNew) linked.push(entry.identity);
    if (!isShown) this.addTarget(path, entry, exists);
    else if (writeTargets.length < LIMITS.links / 2) this.addTarget(path, entry, false);
  }

  private addTarget(path: string, entry: Entry, isRead: boolean): void {
    const targets = isRead ? this.scan.linkTargets : this.scan.writeTargets;
    if (targets.some((each) => each.path === path)) return;
    if (targets.length === LIMITS.links) return void this.cut("links", path);
    targets.push(existingFile(path, entry));
    if (isRead) this.countName(entry);
    if (isRead && isFolder(entry)) this.scan.folders.push(path);
  }

  /** What the host has mounted cannot be renamed, and the sandbox may see another folder under it. */
  private addSteps(added: Step[]): void {
    const { steps } = this.scan;
    for (const step of added) {
      if (this.mountPoints.has(step.path) || steps.some(({ path }) => path === step.path)) continue;
      if (steps.length < LIMITS.told) steps.push(step);
      else this.cut("links", step.path);
    }
  }

  /** What is mounted inside a folder stays writable when only the folder is made read-only. */
  private async mountedBelow(): Promise<Entry[]> {
    const points = [...this.mountPoints].filter((point) =>
      this.scan.folders.some((top) => point.startsWith(`${top}/`)),
    );
    const [excess] = points.splice(LIMITS.mounts);
    if (excess) this.cut("mounts", excess);
    // One may be hidden by a later mount, or lie in a folder that the walk could not list.
    const found = await this.host.statuses(points);
    return found.flatMap(({ entry }) => (entry && isTried(entry) ? entry : []));
  }
}
