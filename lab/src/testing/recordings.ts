// Judges a real audit again, as if a server had answered otherwise. Nothing is stored, so nothing goes stale.
import { expect } from "vitest";
import type { Report } from "./audits.ts";
import { labBundle, type Observations } from "./in-process.ts";

/**
 * The verdicts of the probes whose ids start with `probes`, had every reply with the status
 * `recorded` had `instead`. It goes through JSON, as observations must be able to.
 */
export function withStatus(
  { observed }: Report,
  probes: string,
  recorded: number,
  instead: number,
): string[] {
  const seen: Observations = JSON.parse(JSON.stringify(observed));
  const replies = seen.runs.flatMap(({ tries }) =>
    tries.filter(({ status }) => status === recorded),
  );
  expect(replies, `replies with status ${recorded}`).not.toEqual([]);
  for (const reply of replies) reply.status = instead;
  const judged = labBundle()
    .judge(seen)
    .filter(({ run }) => run.probe.id.startsWith(probes));
  return [...new Set(judged.map(({ judgement }) => judgement.verdict))].sort();
}
