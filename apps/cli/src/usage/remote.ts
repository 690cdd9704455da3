// The commands that call a running service.
import {
  FAMILIES,
  NAME_PATTERN,
  parseDeadline,
  parseDuration,
  plainText,
  ROLES,
  SEVERITIES,
  suggest,
  UsageError,
} from "@fencewalk/core";
import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import type { Invocation } from "./invocation.ts";
import { addReportOptions, DEFAULT_PORT, formatOption, wordOption } from "./options.ts";

/** A command that asks a running service. Its token has no flag, since other users can read those. */
function remoteCommand(command: Command, formats = ["text", "json"]): Command {
  const url = new Option("--url <address>", "the service; FENCEWALK_TOKEN has the token")
    .env("FENCEWALK_URL")
    .default(`http://127.0.0.1:${DEFAULT_PORT}`);
  return formats.length > 0
    ? command.addOption(url).addOption(formatOption(...formats))
    : command.addOption(url);
}

/** A group's default command, which would otherwise take a mistyped command for its argument. */
function listCommand(group: Command): Command {
  group.hook("preSubcommand", ({ args: [word], commands }, chosen) => {
    if (chosen.name() !== "list" || !word || word === "list" || word.startsWith("-")) return;
    const remedy = suggest(
      word,
      commands.map((each) => each.name()),
    );
    throw new UsageError(`"${group.name()}" has no command "${plainText(word)}".\n  ${remedy}`);
  });
  return remoteCommand(group.command("list", { isDefault: true })).description("list them");
}

/** It becomes a part of a path. */
function sandboxName(text: string): string {
  if (NAME_PATTERN.test(text)) return text;
  throw new InvalidArgumentError("Use up to 100 letters, digits, dots, dashes and underscores.");
}

function sandboxArgument(): Argument {
  return new Argument("<name>", "the sandbox's name").argParser(sandboxName);
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, from 1.");
}

const STATUS_CODES = `
Exit codes: 0 all contained or idle, 1 a finding is open, 2 bad usage or token, 3 something is not measured`;

export function declareStatusAndFindings(program: Command, { finish }: Invocation): void {
  remoteCommand(program.command("status"))
    .description("ask the service what is open, and what it cannot measure")
    .addHelpText("after", STATUS_CODES)
    .action(async (options) => {
      const { status } = await import("../commands/status.ts");
      finish(await status(options));
    });
  remoteCommand(program.command("findings"), ["text", "json", "csv"])
    .description("list the service's causes with their findings, or explain one")
    .argument("[id]", "the finding to explain", wholeNumber)
    .option("--cause <cause>", "explain the cause with this number, or those with this id")
    .addOption(
      wordOption("--state <state>", "which to list", ["open", "resolved", "all"]).default("open"),
    )
    .option("--sandbox <name>", "only this sandbox's", sandboxName)
    .addOption(wordOption("--family <family>", "only this family's", FAMILIES))
    .addOption(wordOption("--severity <severity>", "only those of this severity", SEVERITIES))
    .option("--probe <id>", "only this probe's")
    .option("--search <text>", "only those that hold each of these words")
    .option(
      "--limit <number>",
      "how many findings at most (default: 200 as text, else all)",
      wholeNumber,
    )
    .action(async (id, given, command: Command) => {
      // A cause that is asked for by its number is shown though it has resolved.
      const isAnyState =
        /^\d+$/.test(given.cause) && command.getOptionValueSource("state") === "default";
      const options = isAnyState ? { ...given, state: "all" } : given;
      const { explainFinding, listFindings } = await import("../commands/findings.ts");
      await (id === undefined ? listFindings(options) : explainFinding(String(id), options));
    });
  remoteCommand(program.command("close"))
    .description("end findings that no audit can show fixed, as of a retired sandbox")
    .argument("[id]", "the finding to close", wholeNumber)
    .option("--cause <number>", "close all of this cause's", wholeNumber)
    .option("--sandbox <name>", "close all of this sandbox's", sandboxName)
    .requiredOption("--reason <text>", "why, for the record")
    .addHelpText("after", "\nExit codes: 0 closed, 1 some still escape and stay open, 2 refused")
    .action(async (id, options) => {
      const { close } = await import("../commands/close.ts");
      finish(await close(id, options));
    });
}

const REPORT_HELP = `
A time is in UTC unless it has a zone: 2027-03-01, "2027-03-01 14:00", 2027-03, "1 Mar 2027",
30d (ago), yesterday, today or now. --to includes the whole day or month that it names.

Exit codes: 0 written, whatever it says, 2 bad usage or token, 3 the service did not answer`;

export function declareReport(program: Command): void {
  const formatHelp = "by default html, or what --output's extension says";
  remoteCommand(program.command("report"), [])
    .description("write the evidence for a period: was each sandbox contained, and for how long?")
    .option("--from <when>", "the period's start (default: 30 days before its end)")
    .option("--to <when>", "its end (default: now)")
    .addOption(wordOption("--format <format>", formatHelp, ["html", "json"]))
    .option("-o, --output <file>", "write it there (default at a terminal: fencewalk-report.html)")
    .option("--sandbox <name>", "only this sandbox", sandboxName)
    .option("--search <text>", "only those with this in their name, profile or target")
    .addHelpText("after", REPORT_HELP)
    .action(async (options) => {
      const { report } = await import("../commands/report.ts");
      await report(options);
    });
}

const CHANGES = [
  ["remove", "retire a registered sandbox; its findings stay open"],
  ["pause", "suspend a sandbox's schedule"],
  ["resume", "resume a sandbox's schedule"],
] as const;

const WAIT_SECONDS = 300;

function waitSeconds(text: string): number {
  if (/^[\d.-]*$/.test(text)) return wholeNumber(text);
  throw new InvalidArgumentError("Give a number of seconds, or put the name before --wait.");
}

/** Without --wait there is no report, and a job that asked for one would pass unaudited. */
function refuseReportFlags(command: Command): void {
  const isPlain = ["text", "json"].includes(command.getOptionValue("format"));
  const forReports = ["--output", "--fail-on", "--verbose", ...(isPlain ? [] : ["--format"])];
  const stray = command.options.find(
    (each) =>
      forReports.includes(each.long ?? "") &&
      command.getOptionValueSource(each.attributeName()) === "cli",
  );
  if (stray) throw new UsageError(`That ${stray.long} is for an audit's report.\n  Add --wait.`);
}

function declareAdd(sandboxes: Command, { root, finish }: Invocation): void {
  const waiting = 'wait for its first audit, with the report and exit codes of "audit"';
  const add = remoteCommand(sandboxes.command("add"), [])
    .description("register a sandbox from a profile that has targets")
    .addArgument(sandboxArgument())
    .requiredOption("--profile <name>", "the profile in the service's config")
    .option("--target <target>", "the container, pod or host (default: the name)")
    .addOption(
      new Option("--wait [seconds]", waiting).preset(String(WAIT_SECONDS)).argParser(waitSeconds),
    );
  addReportOptions(add, "text").action(async (name, options) => {
    if (options.wait === undefined) {
      refuseReportFlags(add);
      const { addSandbox } = await import("../commands/sandboxes.ts");
      return addSandbox(name, options);
    }
    // A format that was not asked for is left to --output's extension.
    const format = add.getOptionValueSource("format") === "cli" ? options.format : undefined;
    const { addAndAwaitAudit } = await import("../commands/remote-audit.ts");
    finish(await addAndAwaitAudit(root, name, { ...options, format }));
  });
}

export function declareSandboxes(program: Command, invocation: Invocation): void {
  const { root, finish } = invocation;
  const sandboxes = program
    .command("sandboxes")
    .description("list and change the service's sandboxes");
  listCommand(sandboxes)
    .option("--status <statuses>", "such as escaped,stale")
    .option("--state <states>", "such as accepted,paused, or retired to list those")
    .option("--search <text>", "only those with this in their name, profile or target")
    .action(async (options) => {
      const { listSandboxes } = await import("../commands/sandboxes.ts");
      await listSandboxes(options);
    });
  remoteCommand(sandboxes.command("instances"))
    .description("list the containers or pods of a watched sandbox, newest first")
    .addArgument(sandboxArgument())
    .option("--status <statuses>", "such as escaped,unmeasured")
    .option("--limit <number>", "how many at most", wholeNumber, 100)
    .action(async (name, options) => {
      const { listInstances } = await import("../commands/instances.ts");
      await listInstances(name, options);
    });
  declareAdd(sandboxes, invocation);
  for (const [change, description] of CHANGES) {
    remoteCommand(sandboxes.command(change))
      .description(description)
      .addArgument(sandboxArgument())
      .action(async (name, options) => {
        const { changeSandbox } = await import("../commands/sandboxes.ts");
        await changeSandbox(change, name, options);
      });
  }
  addReportOptions(remoteCommand(sandboxes.command("audit"), []))
    .description('have the service audit one now, with the report and exit codes of "audit"')
    .addArgument(sandboxArgument())
    .option("--wait <seconds>", "how long to wait for the result", wholeNumber, WAIT_SECONDS)
    .action(async (name, options) => {
      const { auditRemotely } = await import("../commands/remote-audit.ts");
      finish(await auditRemotely(root, name, options));
    });
}

/** In the API's words. "6m" is not taken, since it may mean months. */
function expiry(text: string): string {
  const ms = /\d\s*m\s*$/i.test(text) ? undefined : parseDuration(text);
  const end = parseDeadline(ms ? (new Date(Date.now() + ms).toJSON() ?? "") : text);
  if (end) return end;
  throw new InvalidArgumentError(
    "Give a day such as 2027-03-01, or a duration such as 90d, 12h or 30min.",
  );
}

export function declareTokens(program: Command): void {
  const tokens = program
    .command("tokens")
    .description("list, create and revoke the service's tokens");
  listCommand(tokens).action(async (options) => {
    const { listTokens } = await import("../commands/tokens.ts");
    await listTokens(options);
  });
  remoteCommand(tokens.command("create").alias("add"))
    .description("make a token, and print it this once")
    .argument("<name>", "who or what will use it")
    .addOption(wordOption("--role <role>", "what it may do", ROLES).default("viewer"))
    .option("--sandboxes <pattern>", 'for a runner: the names it may upload for, such as "ci-*"')
    .option("--expires <when>", "its last day, or a duration such as 90d", expiry)
    .action(async (name, options) => {
      const { createToken } = await import("../commands/tokens.ts");
      await createToken(name, options);
    });
  remoteCommand(tokens.command("revoke").alias("remove"))
    .description("revoke a token, and end its logins")
    .argument("<name>", "the token's name")
    .action(async (name, options) => {
      const { revokeToken } = await import("../commands/tokens.ts");
      await revokeToken(name, options);
    });
}
