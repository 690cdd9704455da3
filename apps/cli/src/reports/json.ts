import { coverageOf, gapFields } from "@fencewalk/core";
import { jsonForLog } from "../runner-commands.ts";
import type { Report } from "./report.ts";

export function jsonReport(report: Pick<Report, "audits">): string {
  const audits = report.audits.map((audit) => ({ ...audit, ...gapFields(coverageOf(audit)) }));
  return jsonForLog({ audits });
}
