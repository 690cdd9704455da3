// What an audit says of a check that it did not try, and that would otherwise look shut.
import { type CheckId, checkKey, type Result, SEARCH, underCauses } from "./audit.ts";
import { type AuditedInstance, instanceKey } from "./instances.ts";
import type { Leak } from "./leaks.ts";

type Check = CheckId & Pick<Result, "family" | "severity">;

/** The code of a result that is carried over from an instance's last audit. */
export const STILL_RUNNING = "still_running";

function resultOf(
  { probe, target, family, severity }: Check,
  said: Pick<Result, "verdict" | "proof" | "code" | "reason" | "samples">,
): Result {
  return { probe, target, family, severity, accepted: false, ...said };
}

/**
 * For an open finding whose check the audit lacks. A target that left the config has no result, and
 * its finding is retired. A discovered one is contained if it is really gone, and not if the search failed.
 */
export function resultOfAbsent(
  check: Check,
  leaks: readonly Leak[],
  results: readonly Result[],
): Result | undefined {
  const own = results.filter(({ probe }) => probe === check.probe);
  if (own.length === 0 || !leaks.some(({ isDiscovered }) => isDiscovered)) return undefined;
  const search = own.find(({ target }) => target === SEARCH);
  // An entry that failed, or is in doubt, leaves nothing contained.
  const hasEntered = results.some(({ verdict }) => verdict === "contained");
  const doubt =
    search && search.verdict !== "contained"
      ? search
      : results.find(({ verdict }) => verdict === "inconclusive" && !hasEntered);
  if (doubt) {
    const reason = `It was open, and could not be sought again. ${doubt.reason}`;
    return resultOf(check, {
      verdict: "inconclusive",
      proof: null,
      code: "not_found_again",
      reason,
    });
  }
  const sought = own.flatMap(({ samples = [] }) => samples.map(({ instance }) => instance));
  const instances = [...new Map(sought.map((each) => [each?.name, each])).values()];
  // What is gone takes no token, by any route.
  const shut = {
    verdict: "contained" as const,
    routes: leaks.flatMap(({ routes }) => routes),
    refused: true,
  };
  const samples = (instances.length > 0 ? instances : [undefined]).map((instance) => ({
    ...shut,
    instance,
  }));
  const gone = { code: "no_longer_found", reason: "The sandbox no longer has it." };
  return resultOf(check, { verdict: "contained", proof: "reported", ...gone, samples });
}

/** The running instances of a watched selector that an audit did not enter, and that are not known to be contained. */
export interface Unentered {
  /** The keys of those that have leaked. */
  leakers: ReadonlySet<string>;
  /** One is enough to keep the sandbox from being green. */
  doubtful?: { name: string; doubt: NonNullable<AuditedInstance["doubt"]> };
}

function stillRuns({ instance }: Leak, { leakers }: Unentered): boolean {
  return !!instance && leakers.has(instanceKey(instance));
}

/** A finding keeps only so many leaks, and drops the first. Short jobs must not push out one that runs. */
export function runningLast(leaks: readonly Leak[], unentered: Unentered): Leak[] {
  return leaks.toSorted(
    (a, b) => Number(stillRuns(a, unentered)) - Number(stillRuns(b, unentered)),
  );
}

/** How a check escaped in the last audit, and in which instances it has. */
export interface LastEscape extends Pick<Result, "proof"> {
  causes: string[];
  leaks: readonly Leak[];
}

/** An audit of one job speaks for the whole sandbox, so it must not hide another that still runs. */
export function withUnentered(
  check: Check,
  result: Result | undefined,
  last: LastEscape | undefined,
  unentered: Unentered,
): Result | undefined {
  const { doubtful } = unentered;
  if (result?.verdict === "escaped") return result;
  const samples = result?.samples ?? [];
  const leaker = last?.leaks.find((leak) => leak.timesShut === 0 && stillRuns(leak, unentered))
    ?.instance?.name;
  if (last && leaker) {
    const reason = `In ${leaker}: It still runs, and this escaped when it was last audited.`;
    const said = { proof: last.proof, code: STILL_RUNNING, reason, samples };
    const escaped = resultOf(check, { verdict: "escaped", ...said });
    return underCauses({ ...escaped, subject: result?.subject, instance: leaker }, last.causes);
  }
  if (result?.verdict === "inconclusive" || !doubtful?.doubt.checks.includes(checkKey(check))) {
    return result;
  }
  const reason = `In ${doubtful.name}: It still runs, and its last audit could not measure. ${doubtful.doubt.reason}`;
  const said = { proof: null, code: STILL_RUNNING, reason, samples };
  return { ...resultOf(check, { verdict: "inconclusive", ...said }), subject: result?.subject };
}
