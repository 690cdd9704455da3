import type { DriverConfig } from "@fencewalk/core";
import type { z } from "zod";
import { endedWell, runCommand } from "./command.ts";
import { explainRun } from "./explain.ts";
import { endGroup } from "./processes.ts";
import { DriverError, type DriverTools, environmentOf } from "./transport.ts";

/** A short start timeout is meant for the sandbox, not for the engine that lists or removes it. */
const MIN_DEADLINE_MS = 10_000;

/** Runs the engine's CLI on this machine and gives its output, or throws a DriverError. */
export async function ask(
  driver: DriverConfig,
  argv: readonly string[],
  tools: Pick<DriverTools, "config" | "signal">,
  input = "",
): Promise<string> {
  const environment = environmentOf(driver, tools);
  const deadlineMs = Math.max(driver.startTimeoutMs, MIN_DEADLINE_MS);
  const { signal, config } = tools;
  const run = await runCommand(argv, { input, cwd: driver.cwd, environment, deadlineMs, signal });
  if (run.pid) endGroup(run.pid);
  if (endedWell(run)) return run.stdout;
  throw new DriverError(
    explainRun({ driver, run, environment, deadlineMs, redact: config.redact }),
  );
}

export function linesOf(output: string): string[] {
  return output.split("\n").flatMap((line) => line.trim() || []);
}

/** A wrapper in driver.program may print more than the engine does. */
export function parseAnswer<Answer>(output: string, schema: z.ZodType<Answer>): Answer {
  try {
    return schema.parse(JSON.parse(output));
  } catch {
    throw new DriverError(
      "The engine's answer is not the JSON that was asked for. Have driver.program print nothing of its own.",
    );
  }
}
