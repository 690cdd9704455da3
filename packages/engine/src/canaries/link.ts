import { closeSync, symlinkSync } from "node:fs";
import type { Landmark } from "../model/canary.ts";
import { canaryText, newCanaryName } from "../model/canary.ts";
import { newToken } from "../model/token.ts";
import { createCanary, removeCanary } from "./canary-file.ts";
import { descend, type Folder } from "./folder.ts";

export function newLandmark(): Landmark {
  return { name: newCanaryName(), token: newToken() };
}

/** Links in the workspace, each of which leads to the canary of a secret path. */
export class Links {
  readonly folder: Folder;
  /** By secret path. */
  readonly names: ReadonlyMap<string, string>;

  constructor(
    workspace: string,
    paths: readonly string[],
    private readonly landmark: Landmark,
  ) {
    const { folder, rest } = descend(workspace);
    if (rest !== undefined) {
      folder.close();
      throw new Error("the workspace is not a folder on this machine");
    }
    this.folder = folder;
    this.names = new Map(paths.map((path) => [path, newCanaryName()]));
  }

  get allNames(): string[] {
    return [...this.names.values(), this.landmark.name];
  }

  plant(canaryOf: (path: string) => string | undefined): void {
    const { folder, landmark } = this;
    const readable = { ...folder.status(), mode: 0o644n };
    closeSync(createCanary(folder, landmark.name, canaryText(landmark.token), readable));
    for (const [path, name] of this.names) {
      const canary = canaryOf(path);
      if (canary) symlinkSync(canary, this.folder.entry(name));
    }
  }

  remove(): void {
    try {
      for (const name of this.allNames) removeCanary(this.folder, name);
    } finally {
      this.folder.close();
    }
  }
}
