import { z } from "zod";
import { fields } from "./fields.ts";

const { time, count, vantage } = fields;

const processSchema = z
  .object({
    id: z.guid(),
    role: z.enum(["scheduler", "worker", "api"]),
    host: z.string(),
    pid: count,
    version: z.string(),
    startedAt: time,
    seenAt: time,
    alive: z
      .boolean()
      .describe(
        "False after 15 s of silence. It is listed for 15 minutes, or until a later process has taken its place.",
      ),
    configHash: z.string().describe("Of its config and probes. It should be that of `config`."),
    reachesQueue: z.boolean(),
    clockAheadS: z.int().describe("How far its clock is ahead of the database's."),
    pools: z.array(z.string()).describe("Empty, unless it is a worker."),
    concurrency: count.nullable(),
  })
  .meta({ id: "Process" });
export type ProcessView = z.infer<typeof processSchema>;

const poolSchema = z
  .object({
    name: z.string(),
    sandboxes: count,
    workers: count.describe("Those that are alive, with the queue in reach."),
    waiting: count,
    running: count,
    lagMs: count.describe("How long its oldest waiting audit has been due."),
  })
  .meta({ id: "Pool" });
export type PoolView = z.infer<typeof poolSchema>;

const witnessSchema = z
  .object({
    name: z.string(),
    vantage,
    standalone: z.boolean(),
    state: z
      .enum(["up", "down", "unknown"])
      .describe(
        "Whether the workers last found it listening. Only an audit's controls show whether tokens get through.",
      ),
    detail: z.string().nullable(),
    checkedAt: time.nullable(),
  })
  .meta({ id: "Witness" });
export type WitnessView = z.infer<typeof witnessSchema>;

const configSchema = z.object({
  hash: z.string(),
  adoptedAt: time,
  adoptedBy: z.string().describe("The scheduler's host."),
  retired: count.describe("How many sandboxes it retired."),
});

export const healthSchema = z
  .object({
    asOf: time,
    storage: z.enum(["embedded", "postgres"]),
    writable: z
      .boolean()
      .describe(
        "False if the database's disk is full, or it is read-only. Processes may then be unable to report.",
      ),
    problems: z.array(z.string()).describe("Each says what is wrong, and what to do."),
    config: configSchema.nullable().describe("The one in use. Null until a scheduler has run."),
    processes: z.array(processSchema),
    pools: z.array(poolSchema),
    witnesses: z.array(witnessSchema),
  })
  .meta({ id: "Health" });
export type HealthView = z.infer<typeof healthSchema>;
