import { existsSync } from "node:fs";
import { type DriverConfig, plainText, redactor, withoutLogins } from "@fencewalk/core";
import { type CommandRun, endedWell, MAX_OUTPUT_BYTES } from "./command.ts";
import { entrypointHint, remedyFor, silenceRemedy } from "./remedies.ts";

const SECRET_NAME = /key|token|secret|pass|credential|auth|proxy/i;
/** Values that an error message needs in order to make sense. */
const PLAIN_NAME = /^(PATH|HOME|PWD|OLDPWD|SHELL|TMPDIR|USER|LOGNAME|HOSTNAME|LANG|TERM|_)$/;
/** How a shell reports SIGSYS. */
const KILLED_BY_SECCOMP = 159;
/** Docker and Podman end with this if they start no container. */
const REFUSED_BY_ENGINE = 125;
const USAGE_HINT = /^(See|Run) '.* --help'/;
const MIN_UNNAMED_SECRET_LENGTH = 12;

function mayBeSecret([name, value]: [string, string]): boolean {
  return (
    SECRET_NAME.test(name) || (value.length >= MIN_UNNAMED_SECRET_LENGTH && !PLAIN_NAME.test(name))
  );
}

export interface FailedRun {
  driver: DriverConfig;
  run: CommandRun;
  environment: Record<string, string>;
  deadlineMs: number;
  redact: (text: string) => string;
}

export interface FailedEntry extends FailedRun {
  script: string;
  runtime: string;
  /** What was wrong with the reply, if the driver itself ended well. */
  fault: "silent" | "no-runtime" | "garbled" | undefined;
}

/** Secrets are hidden before the text is cut, so that no half of one shows. */
function lastWords({ run, environment, redact }: FailedRun): string {
  const secrets = Object.entries(environment).filter(mayBeSecret);
  const hide = redactor(new Map(secrets.map(([name, value]) => [value, `\${${name}}`])));
  const text = withoutLogins(hide(redact(run.stderrTail)));
  const lines = text.split("\n").filter((line) => line.trim() && !USAGE_HINT.test(line));
  const words = plainText(lines.slice(-2).join(" ").slice(-240));
  return words ? ` It said: ${words}` : "";
}

function unstartable({ driver }: FailedRun, code: string): string {
  const [program] = driver.argv;
  if (!existsSync(driver.cwd)) return `The driver's folder ${driver.cwd} does not exist.`;
  if (code === "E2BIG") {
    return "The scout is too long for this system's arguments. Set runtime, to send only one scout.";
  }
  if (code !== "ENOENT") return `The driver's program ${program} could not be started (${code}).`;
  const key = driver.type === "command" ? "argv" : "program";
  return `The driver's program ${program} was not found. Install it, or give its path in driver.${key}.`;
}

function withoutReply({ driver, run, script, fault, runtime }: FailedEntry): string {
  if (fault === "no-runtime") {
    const needed = runtime === "node" ? "Node 18" : "Python 3.8";
    return `The sandbox lacks ${needed} or later. With "runtime: auto", the scout uses what is there.`;
  }
  if (fault === "garbled") return "The scout's reply was garbled.";
  const remedy = silenceRemedy(driver);
  if (run.stdout.includes(script.slice(0, 40))) return `The driver echoed its input. ${remedy}`;
  if (run.stdout.trim() === "") return `The driver printed nothing. ${remedy}`;
  return `The driver printed noise, but no reply from the scout. ${remedy}`;
}

/** Standard output is never quoted: it may be anything that the sandbox can read. */
export function explainRun(entry: FailedRun, hint = ""): string {
  const { ending } = entry.run;
  switch (ending.how) {
    case "unstartable":
      return unstartable(entry, ending.code);
    case "aborted":
      return "The audit was interrupted.";
    case "flooded":
      return `The driver flooded its output with more than ${MAX_OUTPUT_BYTES / 1024 ** 2} MiB, and was stopped.`;
    case "overdue":
      return `The driver timed out after ${entry.deadlineMs / 1000} s, and was stopped. If the sandbox is slow to start, raise driver.startTimeout.${hint}${lastWords(entry)}`;
    case "exited":
      if (ending.signal) return `The driver was killed by ${ending.signal}.${lastWords(entry)}`;
      if (ending.code === KILLED_BY_SECCOMP) {
        return "The driver failed with exit code 159: a seccomp filter killed the scout. Have the filter return an error instead, or leave out the family that needs the system call.";
      }
      return (
        (remedyFor(entry.driver, entry.run) ??
          `The driver failed with exit code ${ending.code}.${ending.code === REFUSED_BY_ENGINE ? "" : hint}`) +
        lastWords(entry)
      );
  }
}

export function explainFailure(entry: FailedEntry): string {
  return endedWell(entry.run)
    ? withoutReply(entry) + lastWords(entry)
    : explainRun(entry, entrypointHint(entry.driver));
}
