import type { HostInfo, InspectedSite, Planted, SocketKind } from "../model/canary.ts";
import type { Target } from "../model/check.ts";
import type { Listening } from "./sockets.ts";

/** What is known of the host that `files.via` reaches. */
export interface FarHost {
  greeting?: HostInfo;
  /** Why its canaries show nothing. */
  failure?: string;
}

/** The canaries of one audit, on this machine or on a far host. The steps come in this order. */
export interface CanarySet extends Planted {
  sockets: ReadonlyMap<SocketKind, Listening>;
  /** Why there are no links in the workspace. */
  linkFault: string | undefined;
  farHost?: FarHost;
  /** Removes what audits that died have left, and gives a warning for what has to stay. */
  sweep(): string[] | Promise<string[]>;
  /** A target that cannot have its canary gets a fault; the others go ahead. */
  plant(targets: readonly Target[], leaseMs: number): Promise<void>;
  /** Runs the controls, and gives each protected path as it is now. */
  inspect(timeoutMs: number): Promise<Map<string, InspectedSite>>;
  /** Gives a warning for each canary that stays behind. The journal then keeps it for a sweep. */
  remove(): string[] | Promise<string[]>;
}
