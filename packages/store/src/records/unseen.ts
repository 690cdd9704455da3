// Completes an audit with what it did not try. That is decided here, under the sandbox's lock, since
// a finding may have opened while the audit ran, and an upload knows of none.
import {
  type Audit,
  causeIdsOf,
  type Result,
  resultOfAbsent,
  runningLast,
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
  { sandboxId, isWatched }: { sandboxId: number; isWatched: boolean },
  given: readonly Tracked[],
  { results, instances = [] }: Audit,
): Promise<Tracked[]> {
  const tracked = given.map((each) => withAbsent(each, results));
  if (!isWatched) return tracked;
  const leaks = tracked.flatMap(({ finding }) => finding?.leaks ?? []);
  const leakers = leaks.flatMap(({ instance }) => instance ?? []);
  const unentered = await readUnentered(database, sandboxId, instances, leakers);
  return tracked.map((each) => {
    const { check, span, result } = each;
    const finding = each.finding && {
      ...each.finding,
      leaks: runningLast(each.finding.leaks, unentered),
    };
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
    return {
      ...each,
      finding,
      result: withUnentered({ ...check, severity }, result, last, unentered),
    };
  });
}
