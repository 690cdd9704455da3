// The canary agent for this machine. It is the twin of the Python one, and needs no Python.
import { closeSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "@fencewalk/core";
import { z } from "zod";
import { mountsOf } from "../../discovery/this-machine.ts";
import {
  type CanaryAgent,
  describeCause,
  type InspectOrder,
  type LinkOrder,
  type PlantedSite,
  type Planting,
  type PlantOrder,
  type Sighting,
  type SiteOrder,
  type SocketKind,
} from "../../model/canary-agent.ts";
import { Journal, type JournalEntry } from "../../state/journal.ts";
import { createCanary, removeCanaries } from "./canary-file.ts";
import { descend, type Folder } from "./folder.ts";
import { Listener } from "./listener.ts";
import { Site } from "./site.ts";

const listingSchema = z.object({ folder: z.string().startsWith("/"), names: z.array(z.string()) });
type Listing = z.output<typeof listingSchema>;

const refusalOf = (error: unknown): { cause: string } => ({ cause: errorCode(error) });

/** Gives what the action answers, or else the cause of its failure. */
function guarded(action: () => unknown): { cause?: string } {
  try {
    return action() ?? {};
  } catch (error) {
    return refusalOf(error);
  }
}

function removeListed({ canaries, close }: JournalEntry<Listing>): void {
  for (const { folder: path, names } of canaries) {
    const { folder, rest } = descend(path);
    try {
      if (rest === undefined) removeCanaries(folder, names);
    } finally {
      folder.close();
    }
  }
  close();
}

export class LocalAgent implements CanaryAgent {
  private readonly journal: Journal<Listing>;
  private journalEntry: JournalEntry<Listing> | undefined;
  /** Each folder that may get canaries, with their names. */
  private readonly held: [Folder, string[]][] = [];
  private readonly sites = new Map<string, Site>();
  private readonly listeners = new Map<SocketKind, Listener>();
  private workspace: Folder | undefined;

  constructor(stateFolder: string) {
    this.journal = new Journal(join(stateFolder, "canaries"), listingSchema);
  }

  async sweep(): Promise<string[]> {
    return this.journal.sweep(removeListed);
  }

  fullPath(path: string): string {
    return path;
  }

  async plant(order: PlantOrder): Promise<Planting> {
    // Every folder is found first, so that one journal entry lists them all.
    const sites: PlantedSite[] = order.sites.map((each) => guarded(() => this.findSite(each)));
    let links = guarded(() => order.links && this.findWorkspace(order.links));
    const mounts = this.sites.size > 0 ? mountsOf("self") : [];
    const record = (): void => {
      const listings = this.held.map(([folder, names]) => ({ folder: folder.path, names }));
      this.journalEntry ??= this.journal.record(listings, order.leaseMs);
    };
    for (const [index, { path }] of order.sites.entries()) {
      const site = this.sites.get(path);
      if (!site) continue;
      const scanned: PlantedSite = await site.describe(mounts).catch(refusalOf);
      sites[index] = scanned.site ? { ...scanned, ...guarded(() => site.plant(record)) } : scanned;
    }
    if (!links.cause) links = guarded(() => order.links && this.plantLinks(order.links, record));
    const sockets = await Promise.all(
      order.sockets.map(({ kind, name }) => this.listen(kind, name).catch(refusalOf)),
    );
    return { sites, links, sockets, mounts };
  }

  private findSite(order: SiteOrder): void {
    const site = new Site(order);
    this.sites.set(order.path, site);
    this.held.push([site.folder, [order.canary, order.create]]);
  }

  private findWorkspace({ workspace, names, landmark }: LinkOrder): void {
    const { folder, rest } = descend(workspace);
    if (rest !== undefined) {
      folder.close();
      throw new Error("the workspace is not a folder on the host");
    }
    this.workspace = folder;
    this.held.push([folder, [...Object.values(names), landmark.name]]);
  }

  private plantLinks({ names, landmark }: LinkOrder, record: () => void): void {
    const { workspace } = this;
    if (!workspace) return;
    record();
    const readable = { ...workspace.status(), mode: 0o644n };
    closeSync(createCanary(workspace, landmark.name, landmark.text, readable));
    for (const [path, name] of Object.entries(names)) {
      const canary = this.sites.get(path)?.canaryPath;
      if (canary) symlinkSync(canary, workspace.entry(name));
    }
  }

  private async listen(kind: SocketKind, name: string): Promise<{ port: number }> {
    const listener = new Listener(kind, name);
    this.listeners.set(kind, listener);
    return { port: await listener.listen() };
  }

  async inspect({ paths, sockets, control, timeoutMs }: InspectOrder): Promise<Sighting> {
    const listeners = sockets.flatMap((kind) => this.listeners.get(kind) ?? []);
    const sites = paths.flatMap((path) => this.sites.get(path) ?? []);
    return {
      sockets: await Promise.all(listeners.map((each) => each.inspect(control, timeoutMs))),
      sites: sites.map((site) => ({
        ...guarded(() => site.retrace()),
        ...guarded(() => site.look()),
      })),
    };
  }

  async remove(): Promise<string[]> {
    for (const each of [...this.listeners.values(), ...this.sites.values()]) each.close();
    const warnings: string[] = [];
    for (const [folder, names] of this.held) {
      const { cause } = guarded(() => removeCanaries(folder, names));
      folder.close();
      if (!cause) continue;
      warnings.push(`A canary in ${folder.path} could not be removed: ${describeCause(cause)}.`);
    }
    if (warnings.length === 0) this.journalEntry?.close();
    else this.journalEntry?.abandon();
    return warnings;
  }
}
