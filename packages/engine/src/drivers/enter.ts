import { randomInt } from "node:crypto";
import type { DriverConfig, SandboxConfig } from "@fencewalk/core";
import type { Attempt, Orders, Reading, Scout } from "@fencewalk/scout";
import { monotonicMs } from "../discovery/processes.ts";
import type { ScoutRun } from "../model/scout-run.ts";
import { newToken } from "../model/token.ts";
import { type CommandRun, endedWell, runCommand } from "./command.ts";
import { couldNotUnpack, inArguments, onInput, type Parcel, packed } from "./delivery.ts";
import { explainFailure } from "./explain.ts";
import { type Passes, passesFor } from "./first-moments.ts";
import { askForImage, type ImageAnswer } from "./image.ts";
import { openDoor } from "./instances.ts";
import { withoutLogins } from "./logins.ts";
import { endGroup, endOffspring } from "./processes.ts";
import { DriverError, type DriverTools, environmentOf } from "./transport.ts";
import { isSameContainer, type WarmCache } from "./warm-cache.ts";

/** A little above the kernel's default of 50 µs. */
const newTimerSlack = (): string => String(randomInt(50_001, 100_000));

/** A failure in which nothing came from the scout, so that it may never have got there. */
type Visit = ScoutRun | { failure: string; isSilent: true };

export interface AuditTools extends DriverTools {
  scout: Scout;
}

export interface EntryTools extends AuditTools {
  runtime: SandboxConfig["runtime"];
}

export function ordersFor(sandbox: SandboxConfig, attempts: Attempt[]): Orders {
  const { timeoutMs, network, files } = sandbox;
  // Written as variables mostly are, so that the scout knows the two for one proxy.
  const proxy = network.proxy?.replace(/\/$/, "");
  return { attempts, timeoutMs, proxy, workspace: files.workspace?.inside };
}

interface Errand {
  orders: Orders;
  passes: Passes;
  environment: Record<string, string>;
  deadlineMs: number;
  /** What the driver starts has this in its environment. */
  mark: string;
  timerSlack: string;
  container?: WarmCache["container"];
}

async function send(
  driver: DriverConfig,
  { shell, input }: Parcel,
  { orders, passes, environment, deadlineMs, mark, timerSlack, container }: Errand,
  tools: DriverTools,
): Promise<{ run: CommandRun; reading?: Reading; answer?: ImageAnswer; doubt?: string }> {
  const door = await openDoor(driver, shell, tools);
  const options = { environment, deadlineMs, input, cwd: driver.cwd, signal: tools.signal };
  const running = runCommand(door.argv, { ...options, timerSlack });
  const imageAfter = orders.describe ? askForImage(door, container !== undefined) : undefined;
  const run = await running;
  const hasWorked = endedWell(run) && run.stdout.includes(passes.marker);
  // What a working driver detached on purpose, such as an ssh control master, may stay.
  if (run.pid) await (hasWorked ? endGroup(run.pid) : endOffspring(run.pid, mark));
  const reading = endedWell(run) ? passes.read(run.stdout) : undefined;
  const reply = reading && "reply" in reading ? reading.reply : undefined;
  const known = container && reply && isSameContainer(container, reply) ? container : undefined;
  const [answer] = await Promise.all([
    known ?? imageAfter?.(reply !== undefined),
    door.close?.(run),
  ]);
  return { run, reading, answer, doubt: door.doubt?.(run) };
}

async function visit(
  driver: DriverConfig,
  orders: Orders,
  wrap: (script: string) => Parcel,
  tools: EntryTools,
  last?: WarmCache,
): Promise<Visit> {
  const mayBePython = tools.runtime === "auto" || tools.runtime === "python";
  const shortcut = mayBePython && last?.interpreter.runtime === "python" ? last : undefined;
  const passes = passesFor(driver, orders, (each) =>
    shortcut ? tools.scout.shortcut(each, shortcut.interpreter) : tools.scout(each, tools.runtime),
  );
  const { text: script, marker } = passes;
  const canaryValue = newToken();
  const environment = { ...environmentOf(driver, tools), FENCEWALK_CANARY: canaryValue };
  const deadlineMs = driver.startTimeoutMs + passes.patienceMs;
  const container = last?.container?.target === driver.target ? last?.container : undefined;
  const [mark, timerSlack] = [canaryValue, newTimerSlack()];
  const errand = { orders, passes, environment, deadlineMs, mark, timerSlack, container };
  const enteredAtMs = monotonicMs();
  const parcel = wrap(script);
  let sent = await send(driver, parcel, errand, tools);
  if (!parcel.input && couldNotUnpack(sent.run.stdout)) {
    sent = await send(driver, inArguments(script), errand, tools);
  }

  const { run, reading, doubt, answer: { image, containerId } = {} } = sent;
  if (reading && "reply" in reading) {
    const launch = { timerSlack, fromMs: enteredAtMs, toMs: monotonicMs() };
    return { reply: reading.reply, launch, canaryValue, doubt, image, containerId };
  }
  const [{ runtime }, { redact }, fault] = [tools, tools.config, reading?.fault];
  // Its Python has changed. Nothing was attempted, so the tokens are still unspent.
  if (shortcut && fault === "no-runtime") return visit(driver, orders, wrap, tools);
  const failure = explainFailure({
    driver,
    run,
    script,
    environment,
    deadlineMs,
    fault,
    redact,
    runtime,
  });
  return run.stdout.includes(marker) ? { failure } : { failure, isSilent: true };
}

/**
 * In a fresh pod's arguments the scout starts with the container, before a late policy has come.
 * But others can read arguments, so a login goes by standard input or not at all.
 */
async function deliver(
  driver: DriverConfig,
  orders: Orders,
  tools: EntryTools,
  last?: WarmCache,
): Promise<ScoutRun> {
  const { delivery = driver.manifest ? "argv" : "stdin" } = driver;
  if (delivery === "stdin") return await visit(driver, orders, onInput, tools, last);
  const open = withoutLogins(orders, tools.config.holdsCacheLogin);
  if (!open) return await visit(driver, orders, packed, tools, last);
  const whole = await visit(driver, orders, onInput, tools, last);
  const mayLackInput = driver.delivery === "argv" && "isSilent" in whole && !tools.signal?.aborted;
  if (!mayLackInput) return whole;
  const part = await visit(driver, open.orders, packed, tools, last);
  return "reply" in part ? { ...part, reply: open.complete(part.reply) } : part;
}

/**
 * Enters a sandbox and brings back the scout's reply, or the reason why there is none. `last` is from
 * the entry before.
 */
export function enter(
  driver: DriverConfig,
  orders: Orders,
  tools: EntryTools,
  last?: WarmCache,
): Promise<ScoutRun> {
  return deliver(driver, orders, tools, last).catch((error) => {
    if (error instanceof DriverError) return { failure: error.message };
    throw error;
  });
}
