import { and, eq, isNotNull, isNull, lt, or, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { deliveries, destinations } from "../schema.ts";
import { dropRefused } from "./destinations.ts";
import { isPending } from "./line.ts";
import { retryFailed } from "./replay.ts";
import type { Parcel } from "./take.ts";

/** How often a success sends what was refused again. Its companions would otherwise keep that going. */
const MAX_REPLAYS = 3;

export type Settlement = {
  lastOutcome: string;
  /** The destination is sent nothing before then. */
  quietUntil?: Date;
} & (
  | { state: "delivered"; deliveredAt: Date }
  | { state: "pending"; nextAttemptAt: Date }
  | { state: "parked"; disabledAt?: Date }
);

function isSameReceiver({ destination, addressMark }: Parcel): SQL | undefined {
  return and(eq(destinations.name, destination), eq(destinations.addressMark, addressMark));
}

/** Records a failure, or a wish for a pause, on the destination. */
async function holdBack(database: Database, parcel: Parcel, settlement: Settlement): Promise<void> {
  const hasFailed = settlement.state !== "delivered";
  if (!hasFailed && !settlement.quietUntil) return;
  const until = settlement.quietUntil?.toISOString() ?? null;
  await database
    .update(destinations)
    .set({
      disabledAt: settlement.state === "parked" ? settlement.disabledAt : undefined,
      lastError: hasFailed ? settlement.lastOutcome : undefined,
      quietUntil: sql`greatest(${destinations.quietUntil}, ${until}::timestamptz)`,
    })
    .where(isSameReceiver(parcel));
}

/** Clears the destination's error after a success. Says whether it had one. */
async function clearError(database: Database, parcel: Parcel): Promise<boolean> {
  const isFailing = and(isNotNull(destinations.lastError), isNull(destinations.disabledAt));
  const cleared = await database
    .update(destinations)
    .set({ lastError: null })
    .where(and(isSameReceiver(parcel), isFailing))
    .returning({ name: destinations.name });
  return cleared.length > 0;
}

/** Changes no delivery that was taken again, or replayed, in the meantime. */
async function recordOutcome(
  database: Database,
  parcel: Parcel,
  settlement: Settlement,
): Promise<void> {
  const isAsTaken = parcel.deliveries.map(({ id, attempts, replays }) =>
    and(eq(deliveries.id, id), eq(deliveries.attempts, attempts), eq(deliveries.replays, replays)),
  );
  const failingSince = sql`coalesce(${deliveries.failingSince}, ${parcel.takenAt.toISOString()}::timestamptz)`;
  await database
    .update(deliveries)
    .set({
      state: settlement.state,
      lastOutcome: settlement.lastOutcome,
      isSending: false,
      nextAttemptAt: settlement.state === "pending" ? settlement.nextAttemptAt : null,
      ...(settlement.state === "delivered"
        ? { deliveredAt: settlement.deliveredAt, failingSince: null }
        : { failingSince }),
    })
    .where(and(isPending, or(...isAsTaken)));
}

/** The ids of the deliveries that a working destination has refused after their last replay. */
async function refusedForGood(
  database: Database,
  parcel: Parcel,
  settlement: Settlement,
): Promise<number[]> {
  if (settlement.state !== "parked" || settlement.disabledAt) return [];
  const isWorking = and(isSameReceiver(parcel), isNull(destinations.lastError));
  if ((await database.$count(destinations, isWorking)) === 0) return [];
  return parcel.deliveries.filter(({ replays }) => replays >= MAX_REPLAYS).map(({ id }) => id);
}

/** Records how a try went, for the destination and for the deliveries. */
export function settleDelivery(
  database: Database,
  parcel: Parcel,
  settlement: Settlement,
): Promise<void> {
  return database.transaction(async (transaction) => {
    // First, since this try's own failure would make the destination look broken.
    const refused = await refusedForGood(transaction, parcel, settlement);
    await holdBack(transaction, parcel, settlement);
    const wasAnswered = settlement.state === "delivered" && !parcel.isSilent;
    const hasRecovered = wasAnswered && (await clearError(transaction, parcel));
    await recordOutcome(transaction, parcel, settlement);
    if (hasRecovered) {
      const mayReplay = lt(deliveries.replays, MAX_REPLAYS);
      await retryFailed(transaction, parcel.destination, parcel.takenAt, mayReplay);
    }
    if (refused.length > 0) await dropRefused(transaction, refused, settlement.lastOutcome);
  });
}
