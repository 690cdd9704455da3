import { posix } from "node:path";
import { DriverError } from "../../drivers/transport/driver.ts";
import type { HostInfo, PlacedSite } from "../../model/canary.ts";
import { canaryText, newCanaryName } from "../../model/canary.ts";
import { newToken } from "../../model/token.ts";
import { describeCause, FAULTS } from "../faults.ts";
import type { Inspection } from "../site.ts";
import type { PlantedSite, SeenSite } from "./answers.ts";

/** A protected path on a far host. The keeper says what is there, and this draws the conclusions. */
export class RemoteSite {
  site: PlacedSite | undefined;
  inspection: Inspection = {};
  private readonly secret = newToken();
  private readonly names = { canary: newCanaryName(), create: newCanaryName() };

  /** `path` is absolute. */
  constructor(readonly path: string) {}

  get order(): object {
    return { path: this.path, ...this.names, text: canaryText(this.secret) };
  }

  notePlanting(answer: PlantedSite, host: HostInfo): void {
    const { secret, names } = this;
    const survey = "site" in answer ? answer.site.survey : undefined;
    // An existing file can be judged without a canary, so its folder need not be writable.
    if (!("site" in answer) || !survey || (answer.cause && !survey.place.file)) {
      this.inspection = { fault: FAULTS.unplanted(describeCause(answer.cause ?? "")) };
      return;
    }
    const { isOnRootDevice, kind, folder, source, device, beside } = answer.site;
    if (!this.leadsThrough(posix.join(folder, beside ?? ""), kind === "missing")) {
      throw new DriverError("It answered about another path than it was given.");
    }
    if (host.isContainer && isOnRootDevice) {
      const fault =
        "files.via ends in a container, and the path is in that container's own files; have it reach the host";
      this.inspection = { fault };
    }
    const size = canaryText(secret).length;
    const canary = {
      folder,
      source,
      device,
      name: names.canary,
      create: names.create,
      size,
      beside,
    };
    const place = { ...survey.place, canary: answer.cause ? undefined : canary };
    const canaryPath = kind === "folder" ? posix.join(folder, names.canary) : undefined;
    this.site = { kind, survey: { ...survey, place }, secret, canaryPath };
  }

  noteSighting(seen: SeenSite): void {
    const found = this.conclude(seen);
    if (found.written || !this.inspection.fault) this.inspection = found;
  }

  /** Only what the keeper affirms counts as a control that held. */
  private conclude({ isCreated, text, hasFile, hasCanary, cause }: SeenSite): Inspection {
    const isPlanted = this.site?.survey.place.canary !== undefined;
    if (isCreated) return { written: "created" };
    if (isPlanted && text !== undefined && text !== canaryText(this.secret)) {
      return { written: "changed" };
    }
    if (cause || isCreated === undefined || (isPlanted && text === undefined)) {
      return { fault: FAULTS.uninspected(describeCause(cause ?? "files.via left it out")) };
    }
    if (this.site?.kind === "file" && !hasFile) return { fault: FAULTS.fileGone };
    return isPlanted && !hasCanary ? { fault: FAULTS.canaryGone } : {};
  }

  /** The first name is left out: it may be one of the system's links. */
  private leadsThrough(found: string, mayStopShort: boolean): boolean {
    const below = this.path.split("/").slice(2);
    if (below.length === 0) return true;
    const tails = below.map((_, last) => `/${below.slice(0, last + 1).join("/")}`);
    return tails.slice(mayStopShort ? 0 : -1).some((tail) => found.endsWith(tail));
  }
}
