// The commands that write, check and explain a config.

import { configJsonSchema } from "@fencewalk/core";
import type { Command } from "commander";
import type { Invocation } from "./invocation.ts";
import { configOption, dataOption, formatOption } from "./options.ts";
import {
  addWayInOptions,
  answerOption,
  listOption,
  operandsOf,
  profileOption,
  splitAtDashes,
} from "./way-in-options.ts";

const INIT_NOTES = `
With no sandbox named, it looks in this folder for these, and runs no program that they name:
  A dev container  .devcontainer.json, or devcontainer.json in .devcontainer or a folder of that
  Codex            .codex, or the folder's entry under projects in Codex's own config.toml
  srt              .srt-settings.json or srt-settings.json; for the one in your home: init -- srt

It writes down the writable folders and their read-only parts, the mirrors at private addresses, and
the host's cloud. Proxies, public servers and mirrors with a login become comments. A home, the
host's root or /tmp, and sockets are left out, so that audits still report them.`;

const SCHEMA_NOTES = `
Save it as fencewalk.schema.json. Give a JSON config a $schema key, or start a YAML one with:
  # yaml-language-server: $schema=fencewalk.schema.json
It checks keys and fixed words, and leaves other values to "validate".`;

export function declareSetUp(program: Command, { root, argv, finish }: Invocation): void {
  addWayInOptions(program.command("init"))
    .description("ask a few questions, and write a commented config")
    .usage("[options] [-- command...]")
    .argument("[command...]", "enters the sandbox; sh is appended")
    .addOption(configOption())
    .addOption(answerOption("--name <name>", "what to call the sandbox", "name"))
    .addOption(listOption("--secret <path>", "a path that it must not read", "path"))
    .addOption(answerOption("--schedule <schedule>", "a cron line, or such as @hourly", "schedule"))
    .addOption(answerOption("--webhook <url>", "where to send alerts", "url"))
    .option("-y, --yes", "ask nothing")
    .option("--force", "replace the config if there is one")
    .addHelpText("after", INIT_NOTES)
    .action(async (operands, options, self) => {
      const { before, command } = splitAtDashes(operands, argv);
      if (before.length > 0)
        self.error("error: write -- before the command that enters the sandbox");
      const { init } = await import("../commands/init.ts");
      await init(command, options);
    });
  program
    .command("doctor")
    .description("check the drivers, witnesses, caches and storage, and say how to fix each")
    .argument("[names...]", "the sandboxes to check (default: all)")
    .addOption(configOption())
    .addOption(dataOption())
    .addOption(formatOption("text", "json"))
    .addHelpText(
      "after",
      "\nExit codes: 0 all is well, 2 bad usage or config, 3 something needs fixing",
    )
    .action(async (names, options) => {
      const { doctor } = await import("../commands/doctor.ts");
      finish(await doctor(root, names, options));
    });
  program
    .command("validate")
    .description("check the config and your own probes, and touch nothing")
    .argument("[file]", "the same as --config")
    .addOption(configOption())
    .option("--no-variables", "let variables be unset, as in a CI job that has no secrets")
    .action(async (file, options) => {
      const { validate } = await import("../commands/validate.ts");
      await validate({ ...options, config: file ?? options.config });
    });
  program
    .command("schema")
    .description("print a JSON Schema of the config, for editors")
    .addHelpText("after", SCHEMA_NOTES)
    .action(() => {
      process.stdout.write(`${JSON.stringify(configJsonSchema(), null, 2)}\n`);
    });
  addWayInOptions(program.command("plan"))
    .description("list every address and path that an audit would touch, and touch none")
    .usage("[options] [names...] [-- command...]")
    .argument("[names...]", "the sandboxes to plan for (default: all)")
    .addOption(profileOption())
    .addOption(configOption())
    .addOption(formatOption("text", "json"))
    .option("--discover", "enter once, only to look, and list what is found there too")
    .action(async (operands, options, self) => {
      const { plan } = await import("../commands/plan.ts");
      await plan(operandsOf(operands, argv, self), options);
    });
  program
    .command("probes")
    .description("list the probes, or explain one")
    .argument("[id]", "a probe's id, or a family")
    .option(
      "-c, --config <file>",
      "a config that names probes of your own (default: fencewalk.yaml, if there is one)",
    )
    .addOption(formatOption("text", "json", "markdown"))
    .action(async (id, options) => {
      const { probes } = await import("../commands/probes.ts");
      await probes(id, options);
    });
}
