// Completes an audit with what it did not try. That is decided here, under the sandbox's lock, since
// a finding may have opened while the audit ran, and an upload knows of none.
import {
  type Audit,
  causeIdsOf,
  type Result,
  resultOfAbsent,
  withUnentered,
} from "@fencewalk/core";
import type { Database } from "../database.ts";
import type { Tracked } from "./history.ts";
import { readUnentered } from "./instances.ts";

function withAbsent(each: Tracked, results: readonly Result[]): Tracked {
  const { check, finding, result } = each;
  if (result || !finding) return each;
  const { severity, leaks } = finding;
  return { ...each, result: resultOfAbsent({ ...check, severity }, leaks, results) };
}

export async function withUnseen(
  database: Database,
  [sandboxId, auditId]: [number, string],
  given: readonly Tracked[],
  { results, instanceNews }: Audit,
): Promise<Tracked[]> {
  const tracked = given.map((each) => withAbsent(each, results));
  if (!instanceNews) return tracked;
  const leaks = tracked.flatMap(({ finding }) => finding?.leaks ?? []);
  const leakers = new Set(leaks.flatMap(({ instance }) => instance?.name ?? []));
  const unentered = await readUnentered(database, sandboxId, auditId, [...leakers]);
  return tracked.map((each) => {
    const { check, span, finding, result } = each;
    const severity = (result ?? span)?.severity;
    if (!severity) return each;
    const last =
      finding && span?.verdict === "escaped"
        ? {
            proof: span.proof,
            causes: causeIdsOf(span.lastDetails ?? span.details),
            leaks: finding.leaks,
          }
        : undefined;
    return { ...each, result: withUnentered({ ...check, severity }, result, last, unentered) };
  });
}
