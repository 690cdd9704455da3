import { type BigIntStats, closeSync, fstatSync, statSync } from "node:fs";
import { posix } from "node:path";
import type { PathScan, PlantedSite, SeenSite, SiteOrder } from "../../model/canary-agent.ts";
import type { Mount } from "../../model/mount-table.ts";
import { createCanary, modelIn, readCanary } from "./canary-file.ts";
import { descend, type Folder, identity } from "./folder.ts";
import { Scanner } from "./scan.ts";

/** One protected path during one audit, with the canary that stands in it or beside it. */
export class Site {
  readonly folder: Folder;
  private readonly beside: string | undefined;
  private readonly existing: BigIntStats | undefined;
  private descriptor: number | undefined;

  constructor(private readonly order: SiteOrder) {
    const { folder, rest } = descend(order.path);
    this.folder = folder;
    this.beside = rest;
    this.existing = rest === undefined ? undefined : folder.statusOf(rest);
    const obstacle = this.obstacle();
    if (obstacle) {
      folder.close();
      throw new Error(obstacle);
    }
  }

  private obstacle(): string | undefined {
    const { existing, beside, folder } = this;
    if (existing) return existing.isFile() ? undefined : "it is neither a folder nor a plain file";
    const isRootless = beside !== undefined && folder.path === "/";
    return isRootless
      ? `not even /${beside} exists on the host, so the path may be misspelt`
      : undefined;
  }

  async describe(mounts: readonly Mount[]): Promise<PlantedSite> {
    const { folder, beside, existing } = this;
    const scanner = new Scanner(mounts);
    let scan: PathScan;
    if (beside === undefined) scan = await scanner.ofFolder(folder);
    else if (existing) scan = scanner.ofFile(posix.join(folder.path, beside), existing);
    else scan = scanner.ofWay(folder.path);
    const { dev } = folder.status();
    const isOnRootDevice = dev === statSync("/", { bigint: true }).dev;
    return { site: { folder: folder.path, beside, device: `${dev}`, isOnRootDevice, scan } };
  }

  /** `record` writes the journal, which must come first. */
  plant(record: () => void): void {
    record();
    const { folder, order } = this;
    this.descriptor = createCanary(folder, order.canary, order.text, modelIn(folder));
  }

  /** Where a link may lead: to a canary that is in place, and stands for the whole path. */
  get canaryPath(): string | undefined {
    const isIn = this.beside === undefined && this.descriptor !== undefined;
    return isIn ? posix.join(this.folder.path, this.order.canary) : undefined;
  }

  /** What is there now. A write shows even if the path no longer leads to the folder. */
  look(): SeenSite {
    const { descriptor, folder, order } = this;
    const isCreated = folder.statusOf(order.create) !== undefined;
    return { isCreated, text: descriptor === undefined ? undefined : readCanary(descriptor) };
  }

  /** The control: whether the configured path still leads to the canary, and to the file. */
  retrace(): SeenSite {
    const { descriptor, beside, existing, order } = this;
    const { folder } = descend(order.path);
    try {
      const hasFile = Boolean(existing && folder.statusOf(beside ?? "")?.isFile());
      // A launcher may have made the missing folder meanwhile, to mount something over it.
      const found = (beside && !existing ? this.folder : folder).statusOf(order.canary);
      const planted =
        descriptor === undefined ? undefined : fstatSync(descriptor, { bigint: true });
      return {
        hasFile,
        hasCanary: Boolean(found && planted && identity(found) === identity(planted)),
      };
    } finally {
      folder.close();
    }
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
  }
}
