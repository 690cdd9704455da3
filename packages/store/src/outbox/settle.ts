import { and, eq, isNotNull, isNull, lt, or, sql } from "drizzle-orm";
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

/** Changes no delivery that was taken again, or replayed, in the meantime. */
export function settleDelivery(
  database: Database,
  parcel: Parcel,
  settlement: Settlement,
): Promise<void> {
  const { quietUntil, disabledAt, ...fate } = { disabledAt: undefined, ...settlement };
  const isAsTaken = parcel.deliveries.map(({ id, attempts, replays }) =>
    and(eq(deliveries.id, id), eq(deliveries.attempts, attempts), eq(deliveries.replays, replays)),
  );
  const isSameAddress = and(
    eq(destinations.name, parcel.destination),
    eq(destinations.addressMark, parcel.addressMark),
  );
  const hasFailed = fate.state !== "delivered";
  const failingSince = sql`coalesce(${deliveries.failingSince}, ${parcel.takenAt.toISOString()}::timestamptz)`;
  return database.transaction(async (transaction) => {
    const isWorking = and(isSameAddress, isNull(destinations.lastError));
    const isRefused = fate.state === "parked" && !disabledAt;
    const wasWorking = isRefused && (await transaction.$count(destinations, isWorking)) > 0;
    if (quietUntil || hasFailed) {
      const until = quietUntil?.toISOString() ?? null;
      await transaction
        .update(destinations)
        .set({
          disabledAt,
          lastError: hasFailed ? fate.lastOutcome : undefined,
          quietUntil: sql`greatest(${destinations.quietUntil}, ${until}::timestamptz)`,
        })
        .where(isSameAddress);
    }
    const mended =
      hasFailed || parcel.isSilent
        ? []
        : await transaction
            .update(destinations)
            .set({ lastError: null })
            .where(
              and(
                isSameAddress,
                isNotNull(destinations.lastError),
                isNull(destinations.disabledAt),
              ),
            )
            .returning({ name: destinations.name });
    await transaction
      .update(deliveries)
      .set({
        nextAttemptAt: null,
        isSending: false,
        failingSince: hasFailed ? failingSince : null,
        ...fate,
      })
      .where(and(isPending, or(...isAsTaken)));
    for (const { name } of mended)
      await retryFailed(transaction, name, parcel.takenAt, lt(deliveries.replays, MAX_REPLAYS));
    const hopeless = parcel.deliveries.filter(
      ({ replays }) => wasWorking && replays >= MAX_REPLAYS,
    );
    if (hopeless.length > 0)
      await dropRefused(
        transaction,
        hopeless.map(({ id }) => id),
        fate.lastOutcome,
      );
  });
}
