// An incident lasts until each of its findings' resolutions has had its turn. A sandbox's
// resolution comes after its opening, so an incident ends after all that started or joined it. An opening
// that is parked holds no incident open.
import { and, eq, inArray, isNull, ne, or } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import type { Database } from "../database.ts";
import { deliveries, notices } from "../schema.ts";

export async function stillOpen(database: Database, incidents: string[]): Promise<string[]> {
  const closing = alias(deliveries, "closing");
  const rows = await database
    .selectDistinct({ incident: deliveries.incident })
    .from(deliveries)
    .innerJoin(notices, eq(notices.openedBy, deliveries.id))
    .leftJoin(closing, eq(closing.id, notices.closedBy))
    .where(
      and(
        inArray(deliveries.incident, incidents),
        ne(deliveries.state, "parked"),
        ne(notices.standing, "lapsed"),
        or(isNull(closing.id), eq(closing.attempts, 0)),
      ),
    );
  return rows.flatMap(({ incident }) => incident ?? []);
}

/** For a resolution that has just been taken. */
export async function incidentsEndedBy(database: Database, closingId: number): Promise<string[]> {
  const rows = await database
    .selectDistinct({ incident: deliveries.incident })
    .from(notices)
    .innerJoin(deliveries, eq(deliveries.id, notices.openedBy))
    .where(eq(notices.closedBy, closingId));
  const touched = rows.flatMap(({ incident }) => incident ?? []);
  const open = await stillOpen(database, touched);
  return touched.filter((incident) => !open.includes(incident));
}
