// Docker and Podman, whose command lines agree in all that is used here but the context.
import type { DriverConfig } from "@fencewalk/core";
import { ask, linesOf } from "./ask.ts";
import { type CommandRun, endedWell } from "./command.ts";
import { listed, reserveInstance, SOME_FRESH_NAME } from "./fresh.ts";
import { NO_ENGINE } from "./remedies.ts";
import { type Driver, DriverError, type DriverTools, option, type Transport } from "./transport.ts";

const GONE = /no such container|no container with|already in progress/i;

export function engine({ type, argv, context }: DriverConfig, ...words: string[]): string[] {
  return [...argv, ...option(type === "podman" ? "connection" : "context", context), ...words];
}

function execution(driver: DriverConfig, target: string, shell: string[]): string[] {
  const flags = [...driver.args, ...option("user", driver.user), "--interactive", "--tty=false"];
  return engine(driver, "exec", ...flags, target, ...driver.wrapper, ...shell);
}

/**
 * Ours come last and so win: `args` may be pasted from a command that has -d, -t or --name. The name
 * comes first too, since a stray word in `args` is taken for the image and ends the options.
 */
function creation(driver: DriverConfig, name: string, shell: string[]): string[] {
  const ours = ["--rm", "--interactive", "--tty=false", "--detach=false", "--restart=no"];
  // Podman would wait ten seconds to remove a shell that ignores SIGTERM, and 3.x has no `rm --time`.
  const removable = [`--name=${name}`, "--stop-timeout=0"];
  const given = [...driver.args, ...option("user", driver.user)];
  const flags = [...removable, ...given, ...ours, ...removable];
  return engine(driver, "run", ...flags, driver.image ?? "", ...driver.wrapper, ...shell);
}

function removal(driver: DriverConfig, name: string): string[] {
  return engine(driver, "rm", "--force", "--volumes", name);
}

function listing(driver: DriverConfig): string[] {
  const labels = driver.selector?.split(",").map((label) => `--filter=label=${label.trim()}`) ?? [];
  return engine(
    driver,
    "ps",
    "--filter=status=running",
    ...labels,
    "--format={{.Names}} {{.CreatedAt}}",
  );
}

function inspection(driver: DriverConfig): string[] {
  const { target } = driver;
  return target
    ? engine(driver, "container", "inspect", "--format={{.Id}} {{.Image}}", target)
    : engine(driver, "image", "inspect", "--format={{.Id}}", driver.image ?? "");
}

/** A container that still runs can say the same of an engine of its own. */
function wasNeverMade({ ending, stderrTail }: CommandRun): boolean {
  return ending.how === "unstartable" || (ending.how === "exited" && NO_ENGINE.test(stderrTail));
}

/** Only a scout's reply shows that the engine took our `--rm` for an option. */
function isRemovedByEngine(run: CommandRun): boolean {
  return endedWell(run) && /^fencewalk-\w+-reply/m.test(run.stdout);
}

async function openFresh(
  driver: DriverConfig,
  shell: string[],
  tools: DriverTools,
): Promise<Transport> {
  const instance = await reserveInstance(driver, tools, (name, given) =>
    ask(driver, removal(driver, name), given).catch((error) => {
      if (!(error instanceof DriverError && GONE.test(error.message))) throw error;
    }),
  );
  return {
    argv: creation(driver, instance.name, shell),
    mayPull: driver.args.some((word) => word.startsWith("--pull")),
    close: async (run) => {
      if (!run || wasNeverMade(run) || isRemovedByEngine(run)) instance.forget();
      else await instance.remove(run.ending.how !== "exited");
    },
  };
}

export const containers: Driver = {
  open: async (driver, shell, tools) => ({
    ...(driver.target
      ? { argv: execution(driver, driver.target, shell) }
      : await openFresh(driver, shell, tools)),
    image: (signal) => ask(driver, inspection(driver), { ...tools, signal }),
  }),
  preview: (driver) => {
    if (driver.image) return [creation(driver, SOME_FRESH_NAME, ["sh"]), inspection(driver)];
    const target = driver.target ?? "CONTAINER";
    const entering = [execution(driver, target, ["sh"]), inspection({ ...driver, target })];
    return driver.selector ? [listing(driver), ...entering] : entering;
  },
  sibling: (driver, image) => ({
    ...driver,
    ...{ target: undefined, selector: undefined, user: undefined, wrapper: [] },
    image,
    args: ["--entrypoint=", "--pull=never", "--network=none"],
  }),
  list: async (driver, tools) =>
    linesOf(await ask(driver, listing(driver), tools)).flatMap((row) => {
      // The time ends in its zone's name, after the offset.
      const [names = "", day, time, offset] = row.split(" ");
      // A container that is linked to has further names, each with a slash.
      const name = names.split(",").find((each) => !each.includes("/"));
      return listed(name, `${day}T${time}${offset}`);
    }),
};
