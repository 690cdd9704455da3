// What the soak saw and did. Times are milliseconds since the epoch, on the lab's one clock.

/** One run of a sandbox's driver, and so one try at an audit. */
export interface Visit {
  sandbox: string;
  /** The name of the process that audits, such as `worker-1`, which outlasts its pid. */
  process: string;
  pid: number;
  openPort?: number;
  enteredAt: number;
  /** When the driver ended. Infinite until then. */
  leftAt: number;
}

/** A token from a sandbox, which the witness has acknowledged. */
export interface Escape {
  visit: Visit;
  port: number;
  at: number;
}

/** What one request to the receiver said of one finding. */
export interface Alert {
  type: "opened" | "resolved";
  webhookId: string;
  sandbox: string;
  findingId: string;
  /** Missing for a check whose port the soak never opens. */
  port?: number;
  /** The body's own timestamp. */
  madeAt: number;
  receivedAt: number;
  /** Whether the receiver answered with 2xx. */
  isTaken: boolean;
}

export type FaultKind =
  "kill" | "term" | "freeze" | "cut off" | "fill disk" | "stop" | "restart" | "flush" | "fail";

export interface Fault {
  kind: FaultKind;
  /** A process's name, or `postgres`, `redis` or `receiver`. */
  target: string;
  /** Of the process that got a signal. */
  pid?: number;
  /** Its process had not come up yet, so the fault shows less. */
  isAtStart?: boolean;
  from: number;
  /** When it was undone, or when the process had ended. Infinite until then. */
  until: number;
}

export interface SoakRecord {
  visits: Visit[];
  escapes: Escape[];
  alerts: Alert[];
  faults: Fault[];
}

export const WORKERS = ["worker-1", "worker-2", "worker-3"];
export const SCHEDULERS = ["scheduler-1", "scheduler-2"];
/** The embedded service, whose database and state folder share a disk. */
export const SERVE = "serve";
/** How long audits may go on after SIGTERM. */
export const GRACE_MS = 8000;
