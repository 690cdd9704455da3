// The JSON that the API answers with. The OpenAPI document is made from these schemas. The
// dashboard takes only their types, and so does index.ts, so that `audit` does not build them.

export type { Result } from "./audit.ts";
export * from "./views/access.ts";
export * from "./views/alerts.ts";
export * from "./views/audits.ts";
export * from "./views/causes.ts";
export * from "./views/exposure.ts";
export * from "./views/fields.ts";
export * from "./views/findings.ts";
export * from "./views/health.ts";
export * from "./views/history.ts";
export * from "./views/instances.ts";
export * from "./views/overview.ts";
export * from "./views/sandboxes.ts";
export * from "./views/uploads.ts";
export * from "./views/webhooks.ts";
export type { Family, Proof, Role, Severity, Status, Verdict } from "./vocabulary.ts";
