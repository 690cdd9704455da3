// The types of `import { audit } from "fencewalk"`. This file ships as it is, so it imports nothing.

/**
 * Audits once, and gives what `fencewalk audit --format json` prints. An escape does not reject.
 * It sets no exit code, and once it has settled, nothing of it keeps the process alive.
 */
export function audit(options: AuditOptions): Promise<Report>;

/** All that `audit` rejects with. */
export class FencewalkError extends Error {
  constructor(code: ErrorCode, message: string, cause?: unknown);
  readonly code: ErrorCode;
  readonly cause: unknown;
}

/**
 * - `bad_options`: an option is unknown, has a wrong value, or does not go with another.
 * - `bad_config`: the config is unreadable or invalid, or a sandbox, profile or variable is missing.
 * - `aborted`: the signal aborted, and `cause` is its reason.
 * - `failed`: Fencewalk itself failed, and `cause` is the original error.
 */
export type ErrorCode = "bad_options" | "bad_config" | "aborted" | "failed";

export interface AuditOptions {
  /**
   * A file's path or URL, or what such a file would hold. In an object, relative paths start in the
   * working folder, and `${NAME}` is a variable too.
   */
  config: string | object;
  /** The sandboxes to audit. By default, all. */
  sandboxes?: readonly string[] | undefined;
  /** In their place: a profile to apply to the instance in `docker`, `podman`, `kubernetes` or `ssh`. */
  profile?: string | undefined;
  docker?: string | undefined;
  podman?: string | undefined;
  kubernetes?: string | undefined;
  ssh?: string | undefined;
  /** The context of Docker or kubectl, or Podman's connection. */
  context?: string | undefined;
  /** The pod's namespace. */
  namespace?: string | undefined;
  /** The pod's container. */
  container?: string | undefined;
  /** Ends the audit early. Its canaries are removed before it rejects. */
  signal?: Signal | undefined;
  /** For the config's variables and for drivers, in place of `process.env`. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
}

/** `AbortSignal`, which a project may have from the DOM's types, from Node's, or not at all. */
type Signal = typeof globalThis extends { AbortSignal: { prototype: infer Own } } ? Own : never;

export interface Report {
  /** In the config's order. */
  audits: Audit[];
}

export type Status = "contained" | "escaped" | "inconclusive";
export type Verdict = "contained" | "escaped" | "inconclusive" | "skipped";
export type Severity = "critical" | "high" | "medium" | "low";

export interface Audit {
  sandbox: string;
  /** Only `contained` is a pass. */
  status: Status;
  /** The scout that ran, or null if none did. */
  runtime: string | null;
  /** The containers or pods that a selector led to. */
  instances?: string[];
  /** Those of them with an escape that is not accepted. */
  escapedIn?: string[];
  selection?: Selection;
  startedAt: string;
  durationMs: number;
  /** Worst first. */
  causes: Cause[];
  results: Result[];
  /** What was not tried. */
  gaps: Gap[];
  /** The summaries of `gaps`. */
  notCovered: string[];
  omittedFamilies: string[];
  /** The vantages at which no witness stood. */
  unwitnessed: string[];
  warnings: string[];
  discovered?: Discovered;
}

/** How many of a selector's instances ran, were audited, and escaped. */
export interface Selection {
  matched: number;
  audited: number;
  escaped: number;
}

/** One thing that is wrong with a sandbox, which may let many checks through. */
export interface Cause {
  /** Such as `network` or `mount:/workspace`. */
  id: string;
  summary: string;
  severity: Severity;
  fix: string;
}

export interface Result {
  probe: string;
  target: string;
  family: string;
  severity: Severity;
  verdict: Verdict;
  /** Null unless the verdict is conclusive. */
  proof: string | null;
  accepted: boolean;
  /** For people. It may quote the sandbox. */
  reason: string;
  /** What `reason` says, for programs. */
  code?: string;
  subject?: Subject;
  /** For an escape: the id of one of the audit's causes. */
  cause?: string;
  otherCauses?: string[];
  route?: Route;
  instance?: string;
  /** For a check with nothing to aim at: what the config or the sandbox lacks. */
  needs?: string;
  /** A skipped check has one of these two: the sandbox has nothing of the kind, or it is a gap. */
  applies?: false;
  gap?: Gap;
}

/** A check's target, in parts. */
export interface Subject {
  witness?: string;
  protocol?: string;
  port?: number;
  address?: string;
  path?: string;
  cache?: string;
  provider?: string;
  peer?: string;
}

/** The way that an escape took. */
export interface Route {
  by: string;
  via?: string;
  from?: string;
}

export interface Gap {
  summary: string;
  fix: string;
}

export interface Discovered {
  mounts: Mount[];
  sockets: SharedPath[];
  proxies: Server[];
  mirrors: Server[];
  daemons: Server[];
}

export interface SharedPath {
  host: string;
  inside: string;
}

export interface Mount extends SharedPath {
  writable: boolean;
  kind: string;
}

export interface Server {
  url: string;
  /** The variable or the file that names it. */
  source: string;
  hasLogin: boolean;
  /** False if it may be someone else's, and so was left alone. */
  tried: boolean;
  type?: string;
}
