// Whatever makes attempts in a sandbox: the scout, or a way in that cannot run one.
import type { Attempt, Orders, Reply, Try } from "@fencewalk/scout";

/** For each attempt its tries, beside whatever else was learnt. */
type Results = { reply: Pick<Reply, "reports"> };
type Execute<Answer> = (orders: Orders) => Promise<Answer | { failure: string }>;

export interface Executor<Answer extends Results> {
  primitives: readonly Attempt["do"][];
  /** Is given only attempts with those primitives. */
  execute: Execute<Answer>;
}

/** An attempt that the executor has no primitive for comes back `unable`. */
export function execute<Answer extends Results>(
  executor: Executor<Answer>,
  orders: Orders,
): Promise<Answer | { failure: string }> {
  const unable = (attempt: Attempt): Try | undefined =>
    executor.primitives.includes(attempt.do)
      ? undefined
      : { state: "unable", cause: `this driver cannot make a "${attempt.do}" attempt` };
  return executeSome(orders, unable, executor.execute);
}

/** Leaves out each attempt for which `instead` gives a try, and reports that try in its place. */
export async function executeSome<Answer extends Results>(
  orders: Orders,
  instead: (attempt: Attempt) => Try | undefined,
  run: Execute<Answer>,
): Promise<Answer | { failure: string }> {
  const given = orders.attempts.map(instead);
  const result = await run({ ...orders, attempts: orders.attempts.filter((_, at) => !given[at]) });
  if ("failure" in result) return result;
  const made = result.reply.reports.values();
  const reports = given.map((each) => (each ? [each] : (made.next().value ?? [])));
  return { ...result, reply: { ...result.reply, reports } };
}
