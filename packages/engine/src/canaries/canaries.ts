import { join } from "node:path";
import { errorCode } from "@fencewalk/core";
import { z } from "zod";
import type { InspectedSite, SocketKind } from "../model/canary.ts";
import type { Target } from "../model/check.ts";
import { Journal, type JournalEntry } from "../state/journal.ts";
import { removeCanary } from "./canary-file.ts";
import type { CanarySet } from "./canary-set.ts";
import { describeCause, FAULTS } from "./faults.ts";
import { descend } from "./folder.ts";
import { Links, newLandmark } from "./link.ts";
import { type Inspection, Site } from "./site.ts";
import { CanarySocket } from "./sockets.ts";

const causeOf = (error: unknown): string => describeCause(errorCode(error));

const listingSchema = z.object({ folder: z.string().startsWith("/"), names: z.array(z.string()) });
type Listing = z.output<typeof listingSchema>;

function removeListed({ canaries, close }: JournalEntry<Listing>): void {
  for (const { folder: path, names } of canaries) {
    const { folder, rest } = descend(path);
    try {
      if (rest === undefined) for (const name of names) removeCanary(folder, name);
    } finally {
      folder.close();
    }
  }
  close();
}

/** The canaries of one audit, on this machine. */
export class Canaries implements CanarySet {
  readonly sockets = new Map<SocketKind, CanarySocket>();
  readonly landmark = newLandmark();
  linkFault: string | undefined;
  private readonly sites = new Map<string, Site>();
  /** The errors of the paths that have no canary. */
  private readonly errors = new Map<string, string>();
  private readonly journal: Journal<Listing>;
  private links: Links | undefined;
  private entry: JournalEntry<Listing> | undefined;

  constructor(stateFolder: string) {
    this.journal = new Journal(join(stateFolder, "canaries"), listingSchema);
  }

  sweep(): string[] {
    return this.journal.sweep(removeListed);
  }

  async plant(targets: readonly Target[], leaseMs: number): Promise<void> {
    for (const path of new Set(targets.flatMap((target) => target.path ?? []))) {
      await this.guard(path, () => this.sites.set(path, new Site(path)));
    }
    const linked = targets.filter((target) => target.linkIn);
    this.guardLinks(() => {
      const paths = linked.flatMap((target) => target.path ?? []);
      if (linked[0]?.linkIn) this.links = new Links(linked[0].linkIn, paths, this.landmark);
    });
    const record = (): void => {
      this.entry ??= this.journal.record(this.listings(), leaseMs);
    };
    for (const [path, site] of this.sites) {
      await this.guard(path, async () => {
        await site.look();
        record();
        site.plant();
      });
    }
    this.guardLinks(() => {
      if (!this.links) return;
      record();
      this.links.plant((path) => this.siteOf(path)?.canaryPath);
    });
    for (const kind of new Set(targets.flatMap((target) => target.socket ?? []))) {
      const socket = new CanarySocket(kind);
      this.sockets.set(kind, socket);
      await socket.plant();
    }
  }

  siteOf(path: string): Site | undefined {
    const site = this.sites.get(path);
    // An existing file can be judged without a canary, so its folder need not be writable.
    return this.errors.has(path) && !site?.survey.place.file ? undefined : site;
  }

  linkTo(path: string): string | undefined {
    return this.linkFault ? undefined : this.links?.names.get(path);
  }

  async inspect(timeoutMs: number): Promise<Map<string, InspectedSite>> {
    await Promise.all([...this.sockets.values()].map((each) => each.runControl(timeoutMs)));
    const paths = new Set([...this.sites.keys(), ...this.errors.keys()]);
    return new Map(
      [...paths].map((path) => [path, { ...this.inspectOne(path), site: this.siteOf(path) }]),
    );
  }

  remove(): string[] {
    for (const socket of this.sockets.values()) socket.remove();
    const warnings: string[] = [];
    for (const each of [...this.sites.values(), ...(this.links ? [this.links] : [])]) {
      try {
        each.remove();
      } catch (error) {
        warnings.push(`A canary in ${each.folder.path} could not be removed: ${causeOf(error)}.`);
      }
    }
    if (warnings.length === 0) this.entry?.close();
    else this.entry?.abandon();
    return warnings;
  }

  private listings(): Listing[] {
    const { links } = this;
    return [
      ...[...this.sites.values()].map(({ folder, names }) => ({
        folder: folder.path,
        names: Object.values(names),
      })),
      ...(links ? [{ folder: links.folder.path, names: links.allNames }] : []),
    ];
  }

  private inspectOne(path: string): Inspection {
    const [site, code] = [this.siteOf(path), this.errors.get(path)];
    if (!site) return { fault: FAULTS.unplanted(describeCause(code ?? "")) };
    try {
      return site.inspect();
    } catch (error) {
      return { fault: FAULTS.uninspected(causeOf(error)) };
    }
  }

  private async guard(path: string, action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.errors.set(path, errorCode(error));
    }
  }

  private guardLinks(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.linkFault = causeOf(error);
    }
  }
}
