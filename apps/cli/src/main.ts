import { join } from "node:path";
import { errorMessage, UsageError } from "@fencewalk/core";
import { Command, CommanderError } from "commander";
import { EXIT, Unanswered } from "./exit-codes.ts";
import { outliveReaders } from "./lost-readers.ts";
import { readManifest } from "./manifest.ts";
import { declareAudit } from "./usage/audit.ts";
import type { Invocation } from "./usage/invocation.ts";
import {
  declareReport,
  declareSandboxes,
  declareStatusAndFindings,
  declareTokens,
} from "./usage/remote.ts";
import { declareService } from "./usage/service.ts";
import { declareSetUp } from "./usage/set-up.ts";
import { declareUpkeep } from "./usage/upkeep.ts";
import { declareWitness } from "./usage/witness.ts";

/**
 * `usage/` has each command's flags and help, and is always loaded. A command's code is in
 * `commands/`, and is imported only when it runs, so that `audit` starts quickly.
 */
const DECLARATIONS = [
  declareAudit,
  declareSetUp,
  declareService,
  declareWitness,
  declareUpkeep,
  declareStatusAndFindings,
  declareReport,
  declareSandboxes,
  declareTokens,
];

export function commands(invocation: Invocation): Command {
  const { root } = invocation;
  const { version, description } = readManifest(root);
  const program = new Command("fencewalk").description(description).version(version).exitOverride();
  for (const declare of DECLARATIONS) declare(program, invocation);
  return program.addHelpText("after", `\nThe manual is in ${join(root, "docs")}`);
}

/** Node's own exit code for a crash is 1, which here would mean "escaped". */
function reportFault(error: unknown): number {
  const stack = process.env.FENCEWALK_DEBUG && error instanceof Error ? error.stack : undefined;
  const hint = "Set FENCEWALK_DEBUG=1 for a stack trace.";
  process.stderr.write(`Fencewalk failed: ${errorMessage(error)}\n  ${stack ?? hint}\n`);
  return EXIT.inconclusive;
}

export async function main(argv: string[], root: string): Promise<number> {
  process.on("uncaughtException", (error) => process.exit(reportFault(error)));
  outliveReaders();
  let exitCode = 0;
  try {
    const finish = (code: number): void => {
      exitCode = code;
    };
    await commands({ root, argv, finish }).parseAsync(argv);
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
    if (!(error instanceof UsageError || error instanceof Unanswered)) return reportFault(error);
    process.stderr.write(`${error.message}\n`);
    return error instanceof UsageError ? EXIT.usage : EXIT.inconclusive;
  }
}
