// Everything that matches, in batches of a bounded size.
import {
  type FindingView,
  type HistoryRow,
  isoStretch,
  measuredParts,
  measuredState,
  mergeNeighbours,
  type Stretch,
  splitByPhase,
} from "@fencewalk/core";
import type { FindingFilter, Store } from "@fencewalk/store";

const BATCH = 500;

export async function* allFindings(
  store: Store,
  filter: FindingFilter,
): AsyncGenerator<FindingView[]> {
  let cursor: string | undefined;
  do {
    const page = await store.listFindings({ ...filter, limit: BATCH, cursor });
    yield page.items;
    cursor = page.next ?? undefined;
  } while (cursor);
}

async function* historyOf(
  store: Store,
  { id, name: sandbox }: { id: number; name: string },
  stretch: Stretch,
): AsyncGenerator<HistoryRow[]> {
  const measured = await store.readMeasured(id, stretch);
  if (measured.length === 0) return;
  const { byCheck } = await store.readPhases([id], stretch);
  let rows: HistoryRow[] = [];
  let batch = await store.spansAfter(id, stretch);
  for (;;) {
    for (const span of batch.spans) {
      const { probe, family, target, severity, verdict, accepted, proof, reason } = span;
      const fields = { sandbox, probe, family, target, severity, verdict, accepted, proof, reason };
      for (const part of measuredParts(span, measured)) {
        const pieces = splitByPhase(part, byCheck.phases.get(span.checkId)).map((each) => {
          return { ...each, state: measuredState(verdict, each.finding), mixed: false };
        });
        const states = mergeNeighbours(pieces).map((each) => ({
          state: each.state,
          ...isoStretch(each),
        }));
        rows.push({ ...fields, ...isoStretch(part), states });
        if (rows.length < BATCH) continue;
        yield rows;
        rows = [];
      }
    }
    if (batch.isLast) break;
    batch = await store.spansAfter(id, stretch, batch.spans.at(-1));
  }
  yield rows;
}

/** By sandbox, check and time. A span is cut at each gap, so no row covers unmeasured time. */
export async function* allHistory(
  store: Store,
  stretch: Stretch,
  sandbox: string | undefined,
): AsyncGenerator<HistoryRow[]> {
  let batch = await store.namesAfter(undefined, sandbox);
  while (batch.length > 0) {
    for (const each of batch) yield* historyOf(store, each, stretch);
    batch = await store.namesAfter(batch.at(-1)?.name, sandbox);
  }
}
