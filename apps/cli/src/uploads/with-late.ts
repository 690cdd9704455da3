import { type Audit, auditStatus, withAcceptances, worstByCheck } from "@fencewalk/core";
import { distinctCauses, type Strays } from "./stray-escapes.ts";

/** The audit as it is reported, had these tokens come in time. */
export function withLate(
  audit: Audit,
  { escapes, causes }: Strays,
  risks: Parameters<typeof withAcceptances>[1],
  now: Date,
): Audit {
  const late = escapes.map(({ samples = [], ...result }) => {
    const instance = samples[0]?.instance?.name;
    return withAcceptances({ ...result, ...(instance && { instance }) }, risks, now);
  });
  const results = worstByCheck([...audit.results, ...late]);
  const samples = escapes.flatMap((each) => each.samples ?? []);
  const leakers = samples.flatMap(({ instance }) => instance?.name ?? []);
  const escapedIn = [...new Set([...(audit.escapedIn ?? []), ...leakers])].sort();
  return {
    ...audit,
    status: auditStatus(results),
    ...(audit.escapedIn && { escapedIn }),
    ...(audit.selection && { selection: { ...audit.selection, escaped: escapedIn.length } }),
    causes: distinctCauses([...audit.causes, ...causes]),
    results,
  };
}
