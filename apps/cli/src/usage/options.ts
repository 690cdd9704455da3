// The flags that several commands share.
import { parsePort, SEVERITIES } from "@fencewalk/core";
import { type Command, InvalidArgumentError, Option } from "commander";
import { FORMATS } from "../reports/formats.ts";

export const DEFAULT_CONFIG = "fencewalk.yaml";
export const DEFAULT_PORT = 4600;

export function portOption(): Option {
  return new Option("--port <number>", "the dashboard's port; 0 takes a free one")
    .default(DEFAULT_PORT)
    .argParser((text) => {
      const port = parsePort(text);
      if (port === undefined) throw new InvalidArgumentError("Give a number from 0 to 65535.");
      return port;
    });
}

export function configOption(): Option {
  return new Option("-c, --config <file>", "the config").default(DEFAULT_CONFIG);
}

export function dataOption(): Option {
  const description = "where embedded mode keeps its database";
  return new Option("--data <folder>", description).default(".fencewalk");
}

/** Takes one of some fixed words, in any letter case. */
export function wordOption(flags: string, description: string, words: readonly string[]): Option {
  return new Option(flags, description).choices(words).argParser((text) => {
    const word = text.trim().toLowerCase();
    if (words.includes(word)) return word;
    throw new InvalidArgumentError(`Use one of: ${words.join(", ")}.`);
  });
}

export function formatOption(...choices: string[]): Option {
  return wordOption("--format <format>", "the output's format", choices).default("text");
}

export function hostOption(): Option {
  return new Option("--host <address>", "the address to listen on")
    .default("127.0.0.1")
    .argParser((text) => {
      // Node would take an empty host to mean every address.
      if (text.trim() === "") throw new InvalidArgumentError("Give an address, such as 127.0.0.1.");
      return text;
    });
}

export function addReportOptions(command: Command, defaultFormat?: string): Command {
  const formatHelp = "by default text, or what --output's extension says";
  const gateHelp = "the least severe escape that exits with 1";
  return command
    .addOption(wordOption("--format <format>", formatHelp, FORMATS).default(defaultFormat))
    .option("-o, --output <file>", "write the report there, and print it as text")
    .addOption(wordOption("--fail-on <severity>", gateHelp, SEVERITIES).default("low"))
    .option("--verbose", "list every check, the contained and the skipped too");
}
