// Turns the command line's own definitions, which also give `--help`, into docs/command-reference.md.

/** @typedef {ReturnType<typeof import("../apps/cli/src/main.ts").commands>} Command */

/** @type {(text: string) => string} */
const escaped = (text) => text.replace(/[\\`*_<>[\]|$~]/g, "\\$&");

/** @type {(text: string) => string} */
const capitalised = (text) => escaped(text.replace(/^./, (first) => first.toUpperCase()));

/**
 * The commands that do something: a group such as `tokens` only holds others.
 * @type {(command: Command) => Command[]}
 */
const leavesOf = (command) =>
  command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command];

/** @type {(command: Command) => string} */
const nameOf = (command) =>
  command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

/**
 * What `addHelpText` puts after the flags, which Commander gives only to its listeners.
 * @type {(command: Command) => string}
 */
function notesOf(command) {
  let printed = "";
  command.configureOutput({ writeOut: (text) => (printed += text) }).outputHelp();
  return printed.slice(command.helpInformation().length).trim();
}

/** @type {(command: Command) => string[]} */
function sectionOf(command) {
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments.map((each) => [each.name(), help.argumentDescription(each)]),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map((each) => [each.flags, help.optionDescription(each)]),
  ].map(([term, meaning = ""]) => `| \`${term}\` | ${capitalised(meaning)} |`);
  const aliases = command.aliases().map((alias) => ` It is also called \`${alias}\`.`);
  const usage = `${nameOf(command)} ${command.usage()}`.replace(" [options]", "");
  const notes = notesOf(command);
  return [
    `## ${nameOf(command)}`,
    `\`fencewalk ${usage.trimEnd()}\``,
    `${capitalised(command.description())}.${aliases.join("")}`,
    ...(rows.length > 0 ? [["| Takes | Meaning |", "| --- | --- |", ...rows].join("\n")] : []),
    ...(notes ? [`\`\`\`text\n${notes}\n\`\`\``] : []),
  ];
}

/** @type {(program: Command) => string} */
export function commandReference(program) {
  const commands = leavesOf(program);
  const contents = commands.map(nameOf).map((name) => `[${name}](#${name.replace(" ", "-")})`);
  const parts = [
    "<!-- Made by `npm run docs`. Edit the help texts in apps/cli/src/usage, not this page. -->",
    "# Command reference",
    "Every command and flag, as `--help` gives them. [Command line](command-line.md) has examples, the exit codes and the reports' formats.",
    contents.join(" · "),
    ...commands.flatMap(sectionOf),
  ];
  return `${parts.join("\n\n")}\n`;
}
