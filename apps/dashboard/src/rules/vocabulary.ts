import type { Family, Role, Severity } from "@fencewalk/core/views";

export const FAMILIES: readonly Family[] = ["egress", "filesystem", "metadata", "cache", "host"];
/** Worst first. */
export const SEVERITIES: readonly Severity[] = ["critical", "high", "medium", "low"];
/** Those that can log in. Each may do all that the ones before it may. */
export const ROLES: readonly Role[] = ["viewer", "operator", "admin"];
