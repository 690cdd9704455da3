// For the drivers that work through a program on this machine.
import type { DriverConfig } from "@fencewalk/core";
import type { z } from "zod";
import {
  DriverError,
  type DriverTools,
  type ExecRequest,
  environmentOf,
  type Remedies,
} from "./driver.ts";
import { explainRun } from "./explain.ts";
import { type CommandRun, endedWell, runCommand } from "./subprocess.ts";

/** A short start timeout is meant for the sandbox, not for the engine that lists or removes it. */
const MIN_DEADLINE_MS = 10_000;

/** `argv` is the whole command on this machine. */
export function runLocally(
  { cwd }: DriverConfig,
  argv: string[],
  request: Omit<ExecRequest, "argv">,
  { signal }: DriverTools,
): Promise<CommandRun> {
  return runCommand(argv, { ...request, cwd, signal });
}

/** Runs the engine's CLI and gives its output, or throws a DriverError. */
type Ask = (
  driver: DriverConfig,
  argv: string[],
  tools: DriverTools,
  input?: string,
) => Promise<string>;

export function askWith(remedies: Remedies): Ask {
  return async (driver, argv, tools, input = "") => {
    const environment = environmentOf(driver, tools);
    const deadlineMs = Math.max(driver.startTimeoutMs, MIN_DEADLINE_MS);
    const run = await runLocally(driver, argv, { input, environment, deadlineMs }, tools);
    if (endedWell(run)) return run.stdout;
    throw new DriverError(explainRun({ driver, remedies, tools, environment, run }));
  };
}

/** The option with its value, in one word so that no value can be taken for an option. */
export function option(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`--${name}=${value}`];
}

export function linesOf(output: string): string[] {
  return output.split("\n").flatMap((line) => line.trim() || []);
}

/** A wrapper in the driver's `program` may print more than the engine does. */
export function parseAnswer<Answer>(
  output: string,
  schema: z.ZodType<Answer>,
  key: string,
): Answer {
  try {
    return schema.parse(JSON.parse(output));
  } catch {
    throw new DriverError(
      `The engine's answer is not the JSON that was asked for. Have ${key}.program print nothing of its own.`,
    );
  }
}

/** The digest that ends the text. Podman leaves out the algorithm, and Kubernetes adds a repository. */
export function imageDigest(text: string): string | undefined {
  const [, hex] = /(?:^| |sha256:)([0-9a-f]{64})$/.exec(text.trim()) ?? [];
  return hex && `sha256:${hex}`;
}
