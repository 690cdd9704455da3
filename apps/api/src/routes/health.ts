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
