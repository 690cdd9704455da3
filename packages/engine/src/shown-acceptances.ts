import { type AcceptedRisk, type Config, plainText, type ScheduleSettings } from "@fencewalk/core";
import { acceptedScope } from "./audit/result.ts";

const MAX_TEXT_LENGTH = 1000;

/** A sandbox's accepted risks as they may be stored or uploaded: without the value of any variable. */
export function shownAcceptances(
  { accept }: ScheduleSettings,
  config: Config,
): Omit<AcceptedRisk, "id" | "source">[] {
  const shown = (text: string): string => plainText(config.redact(text), MAX_TEXT_LENGTH);
  return accept.map((entry) => ({
    ...acceptedScope(entry, config),
    reason: shown(entry.reason),
    author: entry.author === undefined ? null : shown(entry.author),
    until: entry.until ?? null,
  }));
}
