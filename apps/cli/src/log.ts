import type { Log } from "@fencewalk/core";
import { pino } from "pino";

/** Lines of JSON on standard error. */
export function openLog(role: string): Log {
  const formatters = { level: (level: string) => ({ level }) };
  const timestamp = pino.stdTimeFunctions.isoTime;
  return pino({ base: { role }, timestamp, formatters }, process.stderr);
}
