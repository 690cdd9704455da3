import { type BigIntStats, closeSync, fstatSync } from "node:fs";
import { posix } from "node:path";
import { mountsOf } from "../discovery/this-machine.ts";
import type { InspectedSite, Survey } from "../model/canary.ts";
import { canaryText, newCanaryName } from "../model/canary.ts";
import type { Mount } from "../model/mount-table.ts";
import { newToken } from "../model/token.ts";
import { createCanary, readCanary, removeCanary } from "./canary-file.ts";
import { modelIn } from "./entries.ts";
import { FAULTS } from "./faults.ts";
import { descend, type Folder } from "./folder.ts";
import { Surveyor, sourceOf } from "./survey.ts";

export type Inspection = Omit<InspectedSite, "site">;

/** One protected path during one audit, with the canary that stands in it or beside it. */
export class Site {
  readonly kind: "folder" | "file" | "missing";
  readonly folder: Folder;
  /** Never sent into the sandbox: only reading the canary can reveal it. */
  readonly secret = newToken();
  readonly names = { canary: newCanaryName(), create: newCanaryName() };
  survey: Survey = { place: { contents: [], linked: [] }, writeTargets: [] };
  private readonly mounts: Mount[];
  private readonly beside: string | undefined;
  private readonly existing: BigIntStats | undefined;
  private descriptor: number | undefined;

  constructor(private readonly path: string) {
    const { folder, rest } = descend(path);
    this.folder = folder;
    this.mounts = mountsOf("self");
    this.beside = rest;
    this.existing = rest === undefined ? undefined : folder.statusOf(rest);
    this.kind = rest === undefined ? "folder" : this.existing ? "file" : "missing";
    const obstacle = this.obstacle();
    if (obstacle) {
      folder.close();
      throw new Error(obstacle);
    }
  }

  async look(): Promise<void> {
    const { folder, beside, existing } = this;
    const surveyor = new Surveyor(this.mounts);
    if (beside === undefined) this.survey = await surveyor.ofFolder(folder);
    else if (existing) this.survey = surveyor.ofFile(posix.join(folder.path, beside), existing);
    else this.survey = surveyor.ofWay(folder.path);
  }

  plant(): void {
    const { folder, names, beside } = this;
    const text = canaryText(this.secret);
    this.descriptor = createCanary(folder, names.canary, text, modelIn(folder));
    this.survey.place.canary = {
      folder: folder.path,
      source: sourceOf(folder.path, this.mounts),
      device: String(folder.status().dev),
      name: names.canary,
      create: names.create,
      size: text.length,
      beside,
    };
  }

  /** Where the canary is on the host, if reading it stands for reading the path. */
  get canaryPath(): string | undefined {
    return this.kind === "folder" ? posix.join(this.folder.path, this.names.canary) : undefined;
  }

  /** The control: the configured path must still lead to the canary, or the file, from outside. */
  inspect(): Inspection {
    const { descriptor, names } = this;
    if (this.folder.statusOf(names.create)) return { written: "created" };
    if (descriptor !== undefined && readCanary(descriptor) !== canaryText(this.secret)) {
      return { written: "changed" };
    }
    const { folder } = descend(this.path);
    try {
      if (this.existing && !folder.statusOf(this.beside ?? "")?.isFile()) {
        return { fault: FAULTS.fileGone };
      }
      if (descriptor === undefined) return {};
      const planted = fstatSync(descriptor, { bigint: true });
      // A launcher may have made the missing folder meanwhile, to mount something over it.
      const found = (this.kind === "missing" ? this.folder : folder).statusOf(names.canary);
      const intact = found?.ino === planted.ino && found.dev === planted.dev;
      return intact ? {} : { fault: FAULTS.canaryGone };
    } finally {
      folder.close();
    }
  }

  remove(): void {
    try {
      for (const name of Object.values(this.names)) removeCanary(this.folder, name);
    } finally {
      if (this.descriptor !== undefined) closeSync(this.descriptor);
      this.folder.close();
    }
  }

  private obstacle(): string | undefined {
    if (this.existing && !this.existing.isFile()) return "it is neither a folder nor a plain file";
    if (this.kind === "missing" && this.folder.path === "/") {
      return `not even /${this.beside} exists on this machine, so the path may be misspelt`;
    }
    return undefined;
  }
}
