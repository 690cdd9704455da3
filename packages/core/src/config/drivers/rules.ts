import type { DriverEntry } from "../driver-schema.ts";

export type Key = keyof DriverEntry;
export type Fault = [key: Key, message: string, remedy: string];

/** What the config asks of one type of driver. */
export interface DriverRules {
  /** Beside those that every type takes. */
  keys: Key[];
  faults?(entry: DriverEntry): Fault[];
  /** The usual CLI. Without one, the config gives the whole command as `argv`. */
  program?: string;
  /** The remedy for a driver that has nothing to enter, or more than one thing. */
  aim: string;
  /** The characters that a `*` in a profile's `targets` may stand for, if not those of a name. */
  wildcard?: string;
}
