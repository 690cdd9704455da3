import { healthSchema } from "@fencewalk/core/views";
import { healthOf, writeFaultOf } from "@fencewalk/service";
import { operation } from "../operation.ts";
import { databaseRefuses } from "../outage.ts";

export const healthRoutes = [
  operation({
    method: "get",
    path: "/health",
    operationId: "getHealth",
    summary: "The processes, pools and witnesses, and what is wrong with them",
    description:
      "These are problems: the database takes no writes; no scheduler runs; a pool has no worker, or is over a minute behind; audits are overdue; a witness is down; a process cannot reach the queue, has another config, or has a clock over 5 s off; a destination is disabled, or has been failing for 30 s. Until 15 s after the database takes writes again, those of processes, pools and witnesses are left out.",
    role: "viewer",
    answer: { schema: healthSchema },
    handle: ({ service }) =>
      healthOf(service).catch(async (error) => {
        // On a full disk, even reading may fail. This caller has a token, and so is told the folder.
        const fault = await writeFaultOf(service);
        throw fault ? databaseRefuses(`${fault.detail} ${fault.fix}`) : error;
      }),
  }),
];
