import { type Audit, coverageOf, gapFields } from "@fencewalk/core";
import { jsonForLog } from "../runner-commands.ts";
import type { Report } from "./report.ts";

type Audits = Pick<Report, "audits">;

export function jsonOf({ audits }: Audits): { audits: (Audit & ReturnType<typeof gapFields>)[] } {
  return { audits: audits.map((audit) => ({ ...audit, ...gapFields(coverageOf(audit)) })) };
}

export function jsonReport(report: Audits): string {
  return jsonForLog(jsonOf(report));
}
