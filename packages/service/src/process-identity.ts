import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { ProcessView } from "@fencewalk/core";
import type { WitnessReport } from "@fencewalk/store";

export type ProcessRole = ProcessView["role"];

const DEFAULT_CONCURRENCY = 8;
/** A report was missed: the database was away, perhaps for long enough that leases have ended. */
const MAX_GAP_MS = 9000;
/** For the holders of those leases to get through to it again. */
const RECOVERY_MS = 10_000;

export interface IdentityOptions {
  roles?: readonly ProcessRole[];
  /** By default, all that the config has. */
  pools?: readonly string[];
  concurrency?: number;
  version?: string;
}

/** This process, as one of a fleet. */
export class ProcessIdentity {
  readonly ids: ReadonlyMap<ProcessRole, string>;
  readonly host = hostname();
  readonly pools: readonly string[] | undefined;
  readonly concurrency: number;
  readonly version: string;
  witnesses: WitnessReport[] = [];
  private heardAt: number | undefined;
  private backAt = -Infinity;

  constructor(options: IdentityOptions) {
    const { roles = ["scheduler", "worker", "api"] } = options;
    this.ids = new Map(roles.map((role) => [role, randomUUID()]));
    this.pools = options.pools;
    this.concurrency = options.concurrency ?? DEFAULT_CONCURRENCY;
    this.version = options.version ?? "";
  }

  is(role: ProcessRole): boolean {
    return this.ids.has(role);
  }

  noteContact(): void {
    if (this.isCutOff()) this.backAt = performance.now();
    this.heardAt = performance.now();
  }

  /** After an outage, a lease that has ended does not show that its worker is dead. */
  trustsLeases(): boolean {
    return !this.isCutOff() && performance.now() - this.backAt > RECOVERY_MS;
  }

  private isCutOff(): boolean {
    return this.heardAt !== undefined && performance.now() - this.heardAt > MAX_GAP_MS;
  }
}
