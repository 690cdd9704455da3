import type { Config, ScheduleSettings } from "@fencewalk/core";
import { shownAcceptances } from "@fencewalk/engine";
import type { FindingRules } from "@fencewalk/store";

export function findingRules(sandbox: ScheduleSettings, config: Config): FindingRules {
  return {
    resolveAfter: sandbox.resolveAfter,
    accept: shownAcceptances(sandbox, config).map((each) => ({
      id: null,
      ...each,
      source: "config",
    })),
  };
}
