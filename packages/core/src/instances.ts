// The containers and pods that a selector leads to, which come and go.
import type { Status } from "./vocabulary.ts";

export interface Instance {
  name: string;
  /** The engine's, since a name may be used again. */
  id?: string;
  /** A digest of its image and settings. */
  setup?: string;
  createdAt?: string;
}

export function instanceKey({ id, name }: Instance): string {
  return id ?? name;
}

/** `pending` runs and has not been audited yet, and `unmeasured` ended before it was. */
export const INSTANCE_STATUSES = [
  "escaped",
  "inconclusive",
  "unmeasured",
  "pending",
  "contained",
] as const;
export type InstanceStatus = (typeof INSTANCE_STATUSES)[number];

/** Instances are counted if they ran at any time in this long before now. */
export const RECENT_INSTANCES_MS = 24 * 3_600_000;

/** How much of a selector one audit covered. */
export interface Selection {
  /** How many instances were running, leaving out those that ended unaudited. */
  matched: number;
  audited: number;
  /** Of those that were audited. */
  escaped: number;
}

/** What one audit found of one instance. */
export interface AuditedInstance {
  instance: Instance;
  status: Status;
  /** The keys of the checks that could not be measured there, and the commonest reason. */
  doubt?: { checks: string[]; reason: string };
}

/** What has become known of a watched selector's instances. */
export interface InstanceNews {
  at: string;
  /** All that ran at that time, if they were listed. Any other has ended. */
  running?: Instance[];
  audited: AuditedInstance[];
  ended: Instance[];
}
