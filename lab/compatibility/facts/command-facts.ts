// What a tree of Commander's commands takes.
import type { Argument, Command, Option } from "commander";
import { fact } from "./facts.ts";

function valueFacts(name: string, given: Argument | Option): string[] {
  const { argChoices, defaultValue, variadic } = given;
  return [
    fact(`${name} takes a value`, argChoices ? ["one of its words"] : []),
    ...(argChoices ?? []).map((word) => fact(`${name} takes "${word}"`)),
    ...(variadic ? [fact(`${name} takes several values`)] : []),
    ...(defaultValue === undefined
      ? []
      : [fact(`${name} defaults to ${JSON.stringify(defaultValue)}`)]),
  ];
}

function optionFacts(command: string, option: Option): string[] {
  const { long, short, required, optional, envVar } = option;
  const name = `${command} ${long ?? short}`;
  const { conflictsWith = [] } = option as { conflictsWith?: string[] };
  return [
    fact(
      `${name} is a flag`,
      conflictsWith.map((other) => `not with ${other}`),
    ),
    ...(long && short ? [fact(`${name} is also ${short}`)] : []),
    ...(required ? [] : [fact(`${name} stands alone`)]),
    ...(required || optional ? valueFacts(name, option) : []),
    ...(envVar ? [fact(`${name} reads ${envVar}`)] : []),
  ];
}

export function commandFacts(command: Command, name = command.name()): string[] {
  const { options, registeredArguments, commands } = command;
  const needs = [
    ...registeredArguments.flatMap(({ required }, at) => (required ? `argument ${at + 1}` : [])),
    ...options.flatMap(({ mandatory, long = "" }) => (mandatory ? long : [])),
  ];
  // Commander has no public way to ask for this.
  const { _defaultCommandName: usual } = command as { _defaultCommandName?: string };
  return [
    fact(
      `${name} is a command`,
      needs.map((each) => `needs ${each}`),
    ),
    ...(usual ? [fact(`${name} alone runs ${usual}`)] : []),
    ...registeredArguments.flatMap((each, at) => valueFacts(`${name} argument ${at + 1}`, each)),
    ...options.flatMap((option) => optionFacts(name, option)),
    // An alias gets all the facts, since a program may call the command by it.
    ...commands.flatMap((inner) =>
      [inner.name(), ...inner.aliases()].flatMap((each) => commandFacts(inner, `${name} ${each}`)),
    ),
  ];
}
