import type { DriverRules } from "./rules.ts";

export const PLACEHOLDER = "{target}";

export const command: DriverRules = {
  keys: ["argv", "delivery"],
  aim: `Give a target, which takes the place of ${PLACEHOLDER} in argv.`,
  faults: ({ argv }) => {
    const remedy = "List the command that enters the sandbox, such as [srt, --settings, srt.json].";
    return argv?.[0]?.trim() ? [] : [["argv", "missing: a command is needed", remedy]];
  },
};
