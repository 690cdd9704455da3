import { answers, writeFaultOf } from "@fencewalk/service";
import { z } from "zod";
import { operation } from "../operation.ts";
import { databaseIsAway, databaseRefuses } from "../outage.ts";
import { Problem } from "../problem.ts";

const common = {
  method: "get",
  unversioned: true,
  role: "anyone",
  answer: { schema: z.object({ status: z.literal("ok") }) },
} as const;

export const livenessRoutes = [
  operation({
    ...common,
    path: "/healthz",
    operationId: "getLiveness",
    summary: "Whether the process answers",
    handle: () => ({ status: "ok" as const }),
  }),
  operation({
    ...common,
    path: "/readyz",
    operationId: "getReadiness",
    summary: "Whether the database takes writes, and the queue answers",
    description:
      "To find a full disk, each process has Postgres write a temporary file of about 100 kB every 5 s, which shows in `pg_stat_database` and under `log_temp_files`.",
    problems: {
      503: "The database or the queue does not answer, or the database takes no writes.",
    },
    handle: async ({ service }) => {
      const [fault, database, queue] = await Promise.all([
        writeFaultOf(service),
        answers(service.store),
        answers(service.queue),
      ]);
      if (fault) throw databaseRefuses(fault.summary);
      if (!database) throw databaseIsAway();
      if (!queue) throw new Problem(503, "The queue does not answer.");
      return { status: "ok" as const };
    },
  }),
];
