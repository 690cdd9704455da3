// The flags that name a sandbox without a config.
import { type AnswerKind, refusalOf } from "@fencewalk/core";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Operands } from "../set-up/way-in.ts";

function checked(kind: AnswerKind, text: string): string {
  const refusal = refusalOf(kind, text);
  if (refusal) throw new InvalidArgumentError(refusal);
  return text.trim();
}

/** Takes what a config would take. A second value would silently replace the first. */
export function answerOption(flags: string, description: string, kind: AnswerKind): Option {
  return new Option(flags, description).argParser((text, earlier) => {
    if (earlier !== undefined) throw new InvalidArgumentError("Give this option only once.");
    return checked(kind, text);
  });
}

export function listOption(flags: string, description: string, kind: AnswerKind): Option {
  return new Option(flags, `${description} (may be repeated)`).argParser(
    (text, earlier: string[] = []) => [...new Set([...earlier, checked(kind, text)])],
  );
}

export function addWayInOptions(command: Command): Command {
  const options = [
    answerOption("--docker <container>", "a running Docker container", "target"),
    answerOption("--podman <container>", "a running Podman container", "target"),
    answerOption("--kubernetes <pod>", "a running pod", "target"),
    answerOption("--ssh <host>", "a host that ssh logs in to without a prompt", "target"),
    new Option("--context <name>", "the context of Docker or kubectl, or Podman's connection"),
    answerOption("-n, --namespace <name>", "the pod's namespace", "operand"),
    answerOption("--container <name>", "the pod's container", "operand"),
    new Option("--host <where>", "declare that the sandbox runs on this machine").choices([
      "local",
    ]),
    listOption("--witness <address>", "an address of this machine to listen on", "address"),
    listOption("--metadata <provider>", "a metadata service to stay out of, or none", "provider"),
  ];
  for (const option of options) command.addOption(option.helpGroup("The sandbox:"));
  return command;
}

export function profileOption(): Option {
  return new Option("--profile <name>", "apply this profile of the config to it")
    .argParser((text, earlier) => {
      if (earlier !== undefined) throw new InvalidArgumentError("Give this option only once.");
      return text.trim();
    })
    .helpGroup("The sandbox:");
}

/** Commander gives the operands on both sides of `--` as one list. */
export function splitAtDashes(
  operands: readonly string[],
  argv: readonly string[],
): { before: string[]; command?: string[] } {
  const dashes = argv.indexOf("--");
  if (dashes < 0) return { before: [...operands] };
  const start = Math.max(operands.length - (argv.length - dashes - 1), 0);
  return { before: operands.slice(0, start), command: operands.slice(start) };
}

export function operandsOf(given: string[], argv: readonly string[], self: Command): Operands {
  const { before: names, command } = splitAtDashes(given, argv);
  return { names, command, namesConfig: self.getOptionValueSource("config") === "cli" };
}
