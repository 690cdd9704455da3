export * from "./acceptances.ts";
export * from "./audit.ts";
export * from "./blindness.ts";
export * from "./boundary.ts";
export { cannotListen } from "./cannot-listen.ts";
export * from "./cause-standing.ts";
export type { AlertConfig, AlertType, Route } from "./config/alert.ts";
export { type AnswerKind, refusalOf } from "./config/answers.ts";
export type { CacheConfig } from "./config/cache.ts";
export type { CachePackage, CacheRepository, CacheType } from "./config/cache-names.ts";
export { CACHE_TYPES } from "./config/cache-names.ts";
export {
  type DriverConfig,
  FRESH_START_TIMEOUT_MS,
  hasOwnTools,
  hasShell,
  isWholeCommand,
} from "./config/driver.ts";
export { type DriverType, TARGET_PATTERN } from "./config/driver-schema.ts";
export { PLACEHOLDER } from "./config/drivers/command.ts";
export type { ToolConfig, ToolUse } from "./config/drivers/mcp.ts";
export { leavesThisMachine } from "./config/far-files.ts";
export { configJsonSchema } from "./config/json-schema.ts";
export { type Config, loadConfig } from "./config/load.ts";
export type { LoadOptions } from "./config/load-options.ts";
export { policyOf } from "./config/policy.ts";
export {
  allowsTarget,
  type ProfileConfig,
  registeredSandbox,
  templateName,
} from "./config/profile.ts";
export type { SandboxConfig, ScheduleSettings } from "./config/sandbox.ts";
export type { SandboxIndexEntry } from "./config/sandbox-index.ts";
export { DEFAULT_RETENTION_MS } from "./config/service.ts";
export {
  type Address,
  formatAddress,
  NAME_PATTERN,
  parseDeadline,
  parseDuration,
  parsePort,
  type Requirement,
  urlAddress,
} from "./config/values.ts";
export { redactor } from "./config/variables.ts";
export * from "./config/witness.ts";
export { asWritten } from "./config/written.ts";
export * from "./coverage.ts";
export * from "./diagnosis.ts";
export type * from "./discovered.ts";
export type { Complaint } from "./document/problem.ts";
export { suggest } from "./document/shapes.ts";
export { MAX_DOCUMENT_BYTES } from "./document/syntax.ts";
export { type AlertEvent, isOpening } from "./events.ts";
export * from "./exposure.ts";
export * from "./exposure-terms.ts";
export * from "./exposure-text.ts";
export { changesBetween, mergeChanges } from "./facts/changes.ts";
export { essenceOf } from "./facts/compare.ts";
export type { Facts, InstanceFacts, Items } from "./facts/facts.ts";
export { changesSince, factsStep } from "./facts/history.ts";
export { withoutGenerated } from "./facts/likeness.ts";
export type { Unrest } from "./facts/volatility.ts";
export * from "./finding-phases.ts";
export * from "./findings.ts";
export {
  type FixCondition,
  type FixStep,
  PLACEHOLDER_PATTERN,
  type Placeholder,
  VERBATIM_PLACEHOLDERS,
} from "./fixes.ts";
export * from "./instances.ts";
export * from "./leaks.ts";
export type { Log } from "./log.ts";
export * from "./probe.ts";
export { rerunCommand } from "./rerun.ts";
export {
  DEFAULT_SCHEDULE,
  firstDelayMs,
  freshUntil,
  MIN_GRACE_MS,
  NO_SCHEDULE,
  nextDue,
  type Timing,
  timingOf,
} from "./schedule.ts";
export * from "./states.ts";
export * from "./text.ts";
export * from "./timeline.ts";
export * from "./unseen.ts";
export * from "./uploads.ts";
export type * from "./views.ts";
export * from "./vocabulary.ts";
