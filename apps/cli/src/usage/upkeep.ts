// The commands that look after a service's record and alerts.
import type { Command } from "commander";
import type { Invocation } from "./invocation.ts";
import { configOption, dataOption } from "./options.ts";

const isDataNamed = (command: Command): boolean => command.getOptionValueSource("data") === "cli";

export function declareUpkeep(program: Command, { root, finish }: Invocation): void {
  program
    .command("backup")
    .description("write the whole record to a file, from DATABASE_URL or else the data folder")
    .argument("<file>", "the file to write")
    .addOption(dataOption())
    .option("--force", "replace the file if it exists")
    .action(async (file, options, command) => {
      const { backup } = await import("../commands/backup.ts");
      finish(await backup(root, { ...options, file, isDataNamed: isDataNamed(command) }));
    });
  program
    .command("restore")
    .description("fill an empty store from a backup: DATABASE_URL, or else the data folder")
    .argument("<file>", "what fencewalk backup wrote")
    .addOption(dataOption())
    .action(async (file, options, command) => {
      const { restore } = await import("../commands/backup.ts");
      finish(await restore(root, { ...options, file, isDataNamed: isDataNamed(command) }));
    });
  program
    .command("alerts")
    .description("try the alerts")
    .command("test")
    .description("send each alert a test message, and say how that went")
    .argument("[name...]", "only these alerts")
    .addOption(configOption())
    .addHelpText("after", "\nExit codes: 0 all were sent, 2 bad usage or config, 3 one failed")
    .action(async (names, options) => {
      const { testAlerts } = await import("../commands/alerts.ts");
      finish(await testAlerts(names, options));
    });
}
