// The sandbox's mount table comes back with its reply. Joined with the host's, it may show a way to a
// protected path that the scout has not tried. That is rare, and takes a second entry.
import { isDeepStrictEqual } from "node:util";
import { joinMounts } from "../discovery/mounts.ts";
import { enter, ordersFor, type ScoutTools } from "../drivers/enter.ts";
import { type CheckRun, takeTries } from "../model/check-run.ts";
import type { AuditContext, FollowUp } from "../model/kind.ts";
import { describedMounts } from "../model/mount-table.ts";
import type { ScoutAnswer } from "../model/scout-run.ts";
import { kindOf } from "./kinds.ts";
import { why } from "./reasons.ts";

/** One for each run whose kind has any. */
function followUps(
  runs: readonly CheckRun[],
  { reply: { description } }: ScoutAnswer,
  context: AuditContext,
): (FollowUp | undefined)[] {
  const shared = joinMounts(describedMounts(description.mounts ?? []), context.canaries.hostMounts);
  // Without /proc there is no table, and the scout has looked near the root in its place.
  const isUnread = description.status && !description.mounts;
  return runs.map((run) => {
    const followUp = kindOf(run.probe).followUp?.(run, shared, context);
    return followUp && isUnread ? { attempts: [], doubt: why.mounts_unread } : followUp;
  });
}

export async function followMounts(
  runs: CheckRun[],
  first: ScoutAnswer,
  context: AuditContext,
  tools: ScoutTools,
): Promise<CheckRun[]> {
  const { sandbox, canaries } = context;
  if (canaries.hostMounts.length === 0) return runs;
  const wanted = followUps(runs, first, context);
  const attempts = wanted.flatMap((each) => each?.attempts ?? []).map(({ attempt }) => attempt);
  const orders = ordersFor(sandbox, attempts);
  const second = attempts.length > 0 ? await enter(sandbox.driver, orders, tools) : first;
  const wantedNow = second !== first && "reply" in second ? followUps(runs, second, context) : [];
  const reports = ("reply" in second ? second.reply.reports : []).values();

  return runs.map((run, index) => {
    const { attempts = [], doubt } = wanted[index] ?? {};
    if (attempts.length === 0) return doubt ? { ...run, controlFault: doubt } : run;
    if ("failure" in second) return { ...run, controlFault: why.mounts_unfollowed(second.failure) };
    const added = attempts.map((each, at) => ({ ...each, id: run.attempts.length + at }));
    const tries = takeTries(added, reports);
    // In another instance, the same path may be another mount.
    if (!isDeepStrictEqual(wantedNow[index], wanted[index])) {
      return { ...run, controlFault: why.mounts_changed };
    }
    const all = { attempts: [...run.attempts, ...added], tries: [...run.tries, ...tries] };
    return { ...run, ...all, controlFault: doubt ?? run.controlFault };
  });
}
