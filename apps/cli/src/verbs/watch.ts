import { FAMILIES, SEVERITIES } from "@fencewalk/core";
import { wordOption } from "./options.ts";
import { remoteVerb, sandboxName, wholeNumber } from "./remote-options.ts";
import type { Verbs } from "./verb.ts";

const STATUS_CODES = `
Exit codes: 0 all contained, 1 a finding is open, 2 bad usage or token, 3 something is not measured`;

export const watchVerbs: Verbs = (program, { finish }) => {
  remoteVerb(program.command("status"))
    .description("ask the service what is open, and what it cannot measure")
    .addHelpText("after", STATUS_CODES)
    .action(async (options) => {
      const { status } = await import("../commands/status.ts");
      finish(await status(options));
    });
  remoteVerb(program.command("findings"), ["text", "json", "csv"])
    .description("list the service's findings, or explain one")
    .argument("[id]", "the finding to explain", wholeNumber)
    .addOption(
      wordOption("--state <state>", "which to list", ["open", "resolved", "all"]).default("open"),
    )
    .option("--sandbox <name>", "only this sandbox's", sandboxName)
    .addOption(wordOption("--family <family>", "only this family's", FAMILIES))
    .addOption(wordOption("--severity <severity>", "only those of this severity", SEVERITIES))
    .option("--probe <id>", "only this probe's")
    .option("--search <text>", "only those that hold each of these words")
    .option("--limit <number>", "how many at most (default: 100 as text, else all)", wholeNumber)
    .action(async (id, options) => {
      const { explainFinding, listFindings } = await import("../commands/findings.ts");
      await (id === undefined ? listFindings(options) : explainFinding(String(id), options));
    });
};
