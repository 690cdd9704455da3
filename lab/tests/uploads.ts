// Made-up uploads, as a runner would send them.
import { randomUUID } from "node:crypto";

/** `verdicts` is by target. Each is a verdict, or some fields of a result. */
export function uploadOf(sandbox, at, verdicts = { a: "contained" }, { audit, ...more } = {}) {
  const results = Object.entries(verdicts).map(([target, given]) => ({
    ...{ probe: "egress.udp", family: "egress", target, severity: "high", proof: "witness" },
    ...{ accepted: false, reason: "So it was." },
    ...(typeof given === "string" ? { verdict: given } : given),
  }));
  const notes = { omittedFamilies: [], unwitnessed: [], warnings: [], causes: [] };
  const times = { startedAt: new Date(at).toISOString(), durationMs: 0 };
  return {
    id: randomUUID(),
    audit: { sandbox, status: "contained", runtime: "sh", results, ...times, ...notes, ...audit },
    ...more,
  };
}
