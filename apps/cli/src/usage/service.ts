// The commands that run the service, or a part of it.
import { DEFAULT_POOL, NAME_PATTERN, parseDuration } from "@fencewalk/core";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Invocation } from "./invocation.ts";
import { configOption, dataOption, hostOption, portOption } from "./options.ts";

const MAX_CONCURRENCY = 1000;
/** Docker kills a container 10 s after it asks it to stop. */
const DEFAULT_GRACE_MS = 8000;
const MAX_GRACE_MS = 3_600_000;

function poolOption(byDefault: string): Option {
  const description = `a pool whose sandboxes it audits; may be repeated (default: ${byDefault})`;
  return new Option("--pool <name>", description).argParser((text, earlier: string[] = []) => {
    const names = text.split(",").map((name) => name.trim());
    if (names.every((name) => NAME_PATTERN.test(name))) return [...earlier, ...names];
    throw new InvalidArgumentError("Give a pool's name, as the config has it under pool.");
  });
}

function concurrencyOption(): Option {
  const description = "how many audits run at a time (default: 8)";
  return new Option("--concurrency <number>", description).argParser((text) => {
    if (/^\s*[1-9]\d*\s*$/.test(text) && Number(text) <= MAX_CONCURRENCY) return Number(text);
    throw new InvalidArgumentError(`Give a number from 1 to ${MAX_CONCURRENCY}.`);
  });
}

function graceOption(): Option {
  return new Option("--grace <duration>", "how long running audits may go on after SIGTERM")
    .default(DEFAULT_GRACE_MS, `${DEFAULT_GRACE_MS / 1000}s`)
    .argParser((text) => {
      const ms = text.trim() === "0" ? 0 : parseDuration(text);
      if (ms !== undefined && ms <= MAX_GRACE_MS) return ms;
      throw new InvalidArgumentError("Give a duration of up to 1h with its unit, such as 30s.");
    });
}

function workerOptions(defaultPools: string): Option[] {
  return [poolOption(defaultPools), concurrencyOption(), graceOption()];
}

const ROLES = [
  {
    name: "serve",
    description: "audit on a schedule, send alerts, and serve the API and dashboard",
    options: () => [dataOption(), hostOption(), portOption(), ...workerOptions("all")],
  },
  {
    name: "scheduler",
    description: "only queue audits as they come due, on Postgres and Redis",
    options: () => [],
  },
  {
    name: "worker",
    description: "only run audits and send alerts, on Postgres and Redis",
    options: () => workerOptions(DEFAULT_POOL),
  },
  {
    name: "api",
    description: "only serve the API and dashboard, on Postgres and Redis",
    options: () => [hostOption(), portOption()],
  },
] as const;

export function declareService(program: Command, { root, finish }: Invocation): void {
  for (const { name, description, options } of ROLES) {
    const command = program.command(name).description(description);
    for (const option of [configOption(), ...options()]) command.addOption(option);
    command.action(async (flags) => {
      const { serve } = await import("../commands/serve.ts");
      await serve(root, name, name === "worker" ? { pool: [DEFAULT_POOL], ...flags } : flags);
    });
  }
  program
    .command("runner")
    .description("audit on a schedule, and upload to FENCEWALK_URL; needs no database")
    .addOption(configOption())
    .addOption(concurrencyOption())
    .addOption(graceOption())
    .action(async (flags) => {
      const { runner } = await import("../commands/runner.ts");
      finish(await runner(flags));
    });
  program
    .command("migrate")
    .description("bring the schema in Postgres up to this version; needs no config")
    .action(async () => {
      const { migrate } = await import("../commands/migrate.ts");
      await migrate(root);
    });
  program
    .command("demo")
    .description("serve throwaway sandboxes, one of which drifts, in a sealed lab")
    .addOption(hostOption())
    .addOption(portOption())
    .action(async (options) => {
      const { demo } = await import("../commands/demo.ts");
      await demo(root, options);
    });
}
