// Gives a manual's command line to the command's own parser, which is stopped before it acts.
import { type Command, CommanderError } from "commander";
import { split } from "shlex";
import { commands } from "../../../apps/cli/src/main.ts";

function silence(command: Command): void {
  command.configureOutput({ writeOut() {}, writeErr() {} });
  command.commands.forEach(silence);
}

/** `line` follows `fencewalk`. What stands in brackets is optional, and `ID` is any number. */
export function complaintAbout(line: string): string | undefined {
  const words = split(line.replace(/\[[^\]]*\]/g, "").replace(/\bID\b/, "1"));
  const argv = ["node", "fencewalk", ...words];
  const program = commands({ root: ".", argv, finish() {} });
  silence(program);
  program.hook("preAction", () => {
    throw new CommanderError(0, "understood", "");
  });
  try {
    program.parse(argv);
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? undefined : error.message;
  }
  return "no command was chosen";
}
