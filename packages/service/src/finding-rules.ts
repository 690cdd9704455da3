import { type Config, plainText, type ScheduleSettings } from "@fencewalk/core";
import { acceptedTarget } from "@fencewalk/engine";
import type { FindingRules } from "@fencewalk/store";

const MAX_TEXT_LENGTH = 1000;

/** The rules as they may be stored: without the value of any variable. */
export function findingRules(sandbox: ScheduleSettings, config: Config): FindingRules {
  const shown = (text: string): string => plainText(config.redact(text), MAX_TEXT_LENGTH);
  return {
    resolveAfter: sandbox.resolveAfter,
    accept: sandbox.accept.map(({ probe, target, reason, author, until }) => ({
      id: null,
      probe,
      target: target === undefined ? null : acceptedTarget(target, config),
      reason: shown(reason),
      author: author === undefined ? null : shown(author),
      until: until ?? null,
      source: "config",
    })),
  };
}
