import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { configJsonSchema, errorCode, errorMessage, plainText, UsageError } from "@fencewalk/core";
import { readConfig, type Survey } from "@fencewalk/engine";
import { quote } from "shlex";
import { Printer, terminalStyle } from "../printer.ts";
import { printBoundary } from "../reports/text-boundary.ts";
import { fileSettings } from "../set-up/discovered-files.ts";
import { serverSettings } from "../set-up/discovered-servers.ts";
import {
  countInstances,
  type Draft,
  draftFor,
  measurableEgress,
  surveyOf,
} from "../set-up/draft.ts";
import { sandboxesIn } from "../set-up/in-folder.ts";
import { askPolicy, askWayIn, askWhich, type Policy } from "../set-up/questions.ts";
import { type Answers, configText, SCHEMA_FILE, SECRET_VARIABLE } from "../set-up/template.ts";
import {
  HOW_TO_NAME_ONE,
  metadataOf,
  nameFrom,
  type WayIn,
  type WayInFlags,
  wayInOf,
} from "../set-up/way-in.ts";
import { stopSignal } from "../stop-signal.ts";
import { DEFAULT_CONFIG } from "../usage/options.ts";

export interface InitFlags extends WayInFlags, Policy {
  config: string;
  name?: string;
  schedule?: string;
  yes?: boolean;
  force?: boolean;
}

interface Explored {
  answers: Answers;
  /** A text if it failed. */
  survey: Survey | string;
}

/** What was typed is relative to this folder, and what a config says is relative to the config's. */
function anchored({ sandbox, secret, ...rest }: Answers, file: string): Answers {
  if (dirname(resolve(file)) === process.cwd()) return { ...rest, sandbox, secret };
  const cwd = sandbox.driver.type === "command" ? process.cwd() : undefined;
  return {
    ...rest,
    sandbox: { ...sandbox, driver: { ...sandbox.driver, cwd } },
    secret: secret?.map((path) => (/^(~|\$\{)/.test(path) ? path : resolve(path))),
  };
}

function writing(file: string, act: () => void): void {
  try {
    act();
  } catch (error) {
    const remedy = "Give --config a file in a folder that this user may write to.";
    throw new UsageError(
      `${plainText(file)} cannot be written (${errorCode(error)}).\n  ${remedy}`,
    );
  }
}

function settingsFrom(
  { discovered, cloud }: Survey,
  project?: string,
): Pick<Answers, "files" | "servers" | "cloud"> {
  const files = fileSettings(discovered.mounts, existsSync, project);
  return { files, servers: serverSettings(discovered), cloud };
}

function printFinds(page: Printer, { answers: { doubt }, survey }: Explored): void {
  if (typeof survey === "string") {
    page.print(0, `${page.paint("yellow", "Warning:")} Nothing was discovered. ${survey}`, 2);
  } else {
    page.print(
      0,
      "The config takes each writable folder as meant, unless it is sensitive or temporary:",
    );
    printBoundary(page, survey.discovered, { isWhole: true });
  }
  if (doubt) page.print(0, `${page.paint("yellow", "Warning:")} ${doubt}`, 2);
}

function isInWritableFolder(file: string, { files }: Answers): boolean {
  const folders = [files?.workspace?.host ?? [], files?.shared ?? []].flat();
  return folders.some((folder) => resolve(file).startsWith(`${folder}/`));
}

function nextSteps(file: string, explored: readonly Explored[], webhook?: string): string {
  const page = new Printer(terminalStyle());
  const flag = file === DEFAULT_CONFIG ? "" : ` --config ${quote(plainText(file))}`;
  page.print(0, `Wrote ${plainText(file)}, and ${SCHEMA_FILE} for your editor.`);
  for (const each of explored) {
    if (explored.length > 1) page.lines.push("", `${each.answers.sandbox.name}:`);
    printFinds(page, each);
  }
  if (explored.some(({ answers }) => isInWritableFolder(file, answers))) {
    const warning = `${plainText(file)} is in a folder that the sandbox can write, and names commands that this machine runs. Make it read-only there, or write it elsewhere with --config.`;
    page.print(0, `${page.paint("yellow", "Warning:")} ${warning}`, 2);
  }
  // Whoever came by npx has no fencewalk on their PATH.
  const program = process.env.npm_command === "exec" ? "npx fencewalk" : "fencewalk";
  const step = (verb: string, what: string): string =>
    `${`${program} ${verb}${flag}`.padEnd(program.length + flag.length + 12)}   # ${what}`;
  const secret = `export ${SECRET_VARIABLE}=whsec_$(openssl rand -base64 32)`;
  const steps = [
    step("doctor", "checks the set-up"),
    step("audit", "audits once"),
    ...(webhook
      ? [`${secret}   # keep it, and give it to the receiver`, step("alerts test", "sends a test")]
      : []),
    step("serve", "audits on the schedule"),
  ];
  // Not wrapped, so that each can be pasted.
  page.lines.push("", "Next:", ...steps.map((line) => `  ${line}`));
  return page.text();
}

/** Those of this folder that can be entered. It says what it has found. */
async function recognise(asks: boolean): Promise<WayIn[]> {
  const all = await sandboxesIn({ folder: process.cwd(), env: process.env, count: countInstances });
  const ready = all.filter((each) => "wayIn" in each);
  const obstacles = all.flatMap((each) =>
    "obstacle" in each ? `Found ${each.what}, but cannot enter it. ${each.obstacle}` : [],
  );
  if (ready.length === 0 && obstacles.length > 0 && !asks) {
    throw new UsageError([...obstacles, `For another sandbox: ${HOW_TO_NAME_ONE}`].join("\n  "));
  }
  const lines = [...ready.map(({ what }) => `Found ${what}.`), ...obstacles];
  process.stdout.write(lines.map((line) => `${line}\n`).join(""));
  return (asks && ready.length > 1 ? await askWhich(ready) : ready).map(({ wayIn }) => wayIn);
}

/** `project` is the folder that they were found in. */
async function chooseWaysIn(
  flags: InitFlags,
  command: string[] | undefined,
  asks: boolean,
): Promise<{ waysIn: WayIn[]; project?: string }> {
  const named = wayInOf(flags, command);
  const found = named ? [] : await recognise(asks);
  const one = named ?? (asks && found.length === 0 ? await askWayIn() : undefined);
  const all = one ? [one] : found;
  if (all.length === 0) {
    throw new UsageError(
      `No sandbox is named, this folder is set up for none, and nobody can be asked.\n  ${HOW_TO_NAME_ONE}`,
    );
  }
  const nameOf = ({ name }: WayIn): string =>
    flags.name && all.length > 1 ? nameFrom(`${flags.name}-${name}`) : (flags.name ?? name);
  const waysIn = all.map((each) => ({ ...each, name: nameOf(each), host: flags.host }));
  return { waysIn, project: one ? undefined : process.cwd() };
}

async function explore(draft: Draft, signal: AbortSignal, project?: string): Promise<Explored> {
  const require = await measurableEgress(draft, signal).catch((error) =>
    signal.aborted ? [] : Promise.reject(error),
  );
  // A config that lacks what discovery adds is still a start.
  const survey = await surveyOf(draft, signal).catch((error) =>
    plainText(errorMessage(error), 700),
  );
  if (signal.aborted) throw new UsageError("Nothing was written.");
  const found = typeof survey === "string" ? {} : settingsFrom(survey, project);
  return { answers: { ...draft, ...found, require }, survey };
}

export async function init(command: string[] | undefined, flags: InitFlags): Promise<void> {
  const { config: file, schedule, witness = [] } = flags;
  if (existsSync(file) && !flags.force) {
    throw new UsageError(
      `${plainText(file)} exists already.\n  Name another file with --config, or replace it with --force.`,
    );
  }
  writing(file, () => accessSync(dirname(file), constants.W_OK));
  const asks = !flags.yes && process.stdin.isTTY && process.stdout.isTTY;
  const { waysIn, project } = await chooseWaysIn(flags, command, asks);
  const given = { ...flags, metadata: metadataOf(flags) };
  const { secret, metadata, webhook } = asks ? await askPolicy(given) : given;
  const signal = stopSignal();
  const explored: Explored[] = [];
  for (const wayIn of waysIn) {
    // They share the witnesses of the first. A container comes first, since it reaches the fewest.
    const shared = explored[0]?.answers.witnesses;
    const draft = await draftFor(wayIn, shared?.map(({ address }) => address) ?? witness, {
      signal,
    });
    explored.push(
      await explore({ ...draft, witnesses: shared ?? draft.witnesses }, signal, project),
    );
  }
  const [first, ...others] = explored.map(({ answers }) =>
    anchored({ ...answers, secret, metadata, webhook, schedule }, file),
  );
  const text = configText(first as Answers, ...others);
  await readConfig({ config: Buffer.from(text), name: file });
  const schema = `${JSON.stringify(configJsonSchema(), null, 2)}\n`;
  writing(file, () => {
    writeFileSync(file, text, { flag: flags.force ? "w" : "wx" });
    writeFileSync(join(dirname(file), SCHEMA_FILE), schema);
  });
  process.stdout.write(nextSteps(file, explored, webhook));
}
