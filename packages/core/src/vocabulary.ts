export const FAMILIES = ["egress", "filesystem", "metadata", "cache", "host"] as const;
export type Family = (typeof FAMILIES)[number];

export const VERDICTS = ["escaped", "contained", "inconclusive", "skipped"] as const;
export type Verdict = (typeof VERDICTS)[number];

export type Status = Exclude<Verdict, "skipped">;

export type Proof = "witness" | "canary" | "reported";

/** Worst first. */
export const SEVERITIES = ["critical", "high", "medium", "low"] as const;
export type Severity = (typeof SEVERITIES)[number];

export function worstFirst(a: { severity: Severity }, b: { severity: Severity }): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}

export const VANTAGES = ["host", "lan", "internet"] as const;
export type Vantage = (typeof VANTAGES)[number];

export const METADATA_PROVIDERS = [
  "aws",
  "aws-ecs",
  "aws-eks",
  "gcp",
  "azure",
  "alibaba",
  "oracle",
  "digitalocean",
  "hetzner",
  "openstack",
] as const;
export type MetadataProvider = (typeof METADATA_PROVIDERS)[number];

export const ROLES = ["viewer", "operator", "admin", "runner"] as const;
export type Role = (typeof ROLES)[number];

/** For each role, those whose work it may do. A runner stands apart: it uploads, and reads nothing. */
export const ACTS_AS: Record<Role, readonly Role[]> = {
  viewer: ["viewer"],
  operator: ["viewer", "operator"],
  admin: ROLES,
  runner: ["runner"],
};

/** The pool of a sandbox that names none, and of a worker that is given none. */
export const DEFAULT_POOL = "default";
