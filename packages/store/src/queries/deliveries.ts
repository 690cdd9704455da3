import type { DeliveryView, DestinationView, Page } from "@fencewalk/core";
import { and, count, desc, eq, lt, min, or, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { hasNeighbour, isParked, isPending } from "../outbox/line.ts";
import { BLINDNESS } from "../outbox/owed.ts";
import { deliveries, destinations, notices, sandboxes } from "../schema.ts";
import { afterNumber, iso, type PageRequest, toPage } from "./page.ts";

interface Row {
  delivery: typeof deliveries.$inferSelect;
  sandbox: string;
  findingIds: string[];
  isBehind: boolean;
  quietUntil: Date | null;
}

/** A pause that is longer than any pace was asked for by the receiver. */
const LONGEST_PACE_MS = 1000;

function waitOf(row: Row, now: Date): Pick<DeliveryView, "waitsFor" | "nextAttemptAt"> {
  const { isSending, nextAttemptAt: own, state } = row.delivery;
  const nextAttemptAt = iso(own);
  if (state !== "pending" || !own) return { waitsFor: null, nextAttemptAt };
  if (isSending && own > now) return { waitsFor: "answer", nextAttemptAt };
  if (row.isBehind) return { waitsFor: "earlier-alert", nextAttemptAt };
  const { quietUntil } = row;
  if (quietUntil && quietUntil >= own && quietUntil.getTime() > now.getTime() + LONGEST_PACE_MS) {
    return { waitsFor: "receiver", nextAttemptAt: iso(quietUntil) };
  }
  return { waitsFor: own > now ? "retry" : "turn", nextAttemptAt };
}

function deliveryView(row: Row, now: Date): DeliveryView {
  const { delivery, sandbox, findingIds } = row;
  const { webhookId: id, type, auditId, destination, state, attempts, lastOutcome } = delivery;
  return {
    id,
    type,
    sandbox,
    auditId,
    destination,
    findingIds,
    state,
    attempts,
    replays: delivery.replays,
    lastOutcome,
    createdAt: delivery.createdAt.toISOString(),
    deliveredAt: iso(delivery.deliveredAt),
    ...waitOf(row, now),
  };
}

const findingIds = sql<string[]>`to_json(array(
  select distinct subject::bigint from ${notices}
  where (opened_by = ${deliveries.id} or closed_by = ${deliveries.id}) and subject <> ${BLINDNESS}
  order by 1
)::text[])`;

interface DeliveryFilter {
  state?: DeliveryView["state"];
  destination?: string;
  sandbox?: string;
}

/** Newest first. */
export async function listDeliveries(
  database: Database,
  request: PageRequest & DeliveryFilter,
  now = new Date(),
): Promise<Page<DeliveryView>> {
  const before = afterNumber(request);
  const rows = await database
    .select({
      delivery: deliveries,
      sandbox: sandboxes.name,
      findingIds,
      isBehind: sql<boolean>`${hasNeighbour(database, "ahead")}`,
      quietUntil: destinations.quietUntil,
    })
    .from(deliveries)
    .leftJoin(destinations, eq(destinations.name, deliveries.destination))
    .innerJoin(sandboxes, eq(sandboxes.id, deliveries.sandboxId))
    .where(
      and(
        before === undefined ? undefined : lt(deliveries.id, before),
        request.state && eq(deliveries.state, request.state),
        request.destination ? eq(deliveries.destination, request.destination) : undefined,
        request.sandbox ? eq(sandboxes.name, request.sandbox) : undefined,
      ),
    )
    .orderBy(desc(deliveries.id))
    .limit(request.limit + 1);
  return toPage(
    rows,
    request,
    (row) => row.delivery.id,
    (row) => deliveryView(row, now),
  );
}

export async function listDestinations(
  database: Database,
  configured: readonly Pick<DestinationView, "name" | "type">[],
): Promise<DestinationView[]> {
  const { destination, failingSince, lastOutcome } = deliveries;
  const known = await database.select().from(destinations);
  const undelivered = await database
    .select({
      destination,
      pending: count(sql`case when ${isPending} then 1 end`),
      parked: count(sql`case when ${isParked} then 1 end`),
      failingSince: min(failingSince),
      anError: min(sql`case when ${failingSince} is not null then ${lastOutcome} end`),
    })
    .from(deliveries)
    .where(or(isPending, isParked))
    .groupBy(destination);
  return configured.map(({ name, type }): DestinationView => {
    const stored = known.find((each) => each.name === name);
    const own = undelivered.find((each) => each.destination === name);
    const [disabledAt, since] = [iso(stored?.disabledAt ?? null), iso(own?.failingSince ?? null)];
    return {
      name,
      type,
      state: disabledAt ? "disabled" : since ? "failing" : "active",
      disabledAt,
      failingSince: since,
      lastError: since && (stored?.lastError ?? own?.anError ?? null),
      pending: own?.pending ?? 0,
      parked: own?.parked ?? 0,
    };
  });
}
