// Runs the built command, as a user would.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { LAB } from "../network.ts";
import { assertSealed } from "../seal.ts";
import { end } from "./daemon.ts";
import { scratchFolder } from "./scratch.ts";
import { type ServiceClient, serviceClient, TOKEN } from "./service-client.ts";

export const WITNESS = {
  name: "host",
  vantage: "host",
  address: LAB.witness,
  ports: { tcp: [80, 443], udp: [53, 123] },
};

const MOUNT_TERMINALS = "mount -t devpts devpts /dev/pts && ln -sf pts/ptmx /dev/ptmx";
const WITH_TERMINALS = ["unshare", "--mount", "sh", "-c", `${MOUNT_TERMINALS} && exec "$@"`, "-"];

const CLOSE_TERMINAL = `import os, pty, sys
child, terminal = pty.fork()
if child == 0: os.execvp(sys.argv[2], sys.argv[2:])
shown = b""
while sys.argv[1].encode() not in shown: shown += os.read(terminal, 4096)
os.close(terminal)
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))`;

/** A `prefix` whose terminal closes once it shows `text`. It prints the exit code, or minus the signal. */
export function atATerminalUntil(text: string): string[] {
  return [...WITH_TERMINALS, "python3", "-c", CLOSE_TERMINAL, text];
}

/** A `prefix` that gives the command a terminal, which the lab otherwise lacks. */
export const AT_A_TERMINAL = [
  ...WITH_TERMINALS,
  ...["python3", "-c", "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) >> 8)"],
  ...["sh", "-c", 'stty cols 100 rows 40 && exec "$@"', "-"],
];

/** A `prefix` that takes the right to listen below port 1024, which an ordinary user lacks. */
export const WITHOUT_LOW_PORTS = ["setpriv", "--bounding-set=-net_bind_service", "--inh-caps=-all"];

/** Where vitest.config.mjs spares a suite the optimizing of WebAssembly, so are its commands. */
export const NODE_FLAGS = process.execArgv.filter((flag) => flag === "--liftoff-only");

export type Environment = Record<string, string | undefined>;

export interface Launch {
  child: ChildProcessWithoutNullStreams;
  output: { stdout: string; stderr: string };
  exitCode: Promise<number | null>;
}

/** The commands that have not ended, for a test that fails to tell of. */
export const unfinished = new Set<Launch>();

export function launch(words: string[], env: Environment = {}, prefix: string[] = []): Launch {
  assertSealed();
  const command = ["node", ...NODE_FLAGS, "/opt/fencewalk/bin/fencewalk.js"];
  const [program = "", ...rest] = [...prefix, ...command, ...words];
  const child = spawn(program, rest, { cwd: scratchFolder(), env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const launched = { child, output, exitCode: once(child, "close").then(([code]) => code) };
  unfinished.add(launched);
  child.on("close", () => unfinished.delete(launched));
  return launched;
}

export async function fencewalk(
  words: string[],
  env?: Environment,
  prefix?: string[],
): Promise<Launch["output"] & { code: number | null }> {
  const { output, exitCode } = launch(words, env, prefix);
  const code = await exitCode;
  return { ...output, code };
}

export function writeConfig(config: object | string): string {
  const file = join(scratchFolder(), "fencewalk.yaml");
  writeFileSync(file, typeof config === "string" ? config : JSON.stringify(config, null, 2));
  return file;
}

export interface Running extends Launch, ServiceClient {
  url: string;
  /** The link that was printed. */
  link: string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Starts `serve` or `demo` on a free port, unless it is given one, and waits for the dashboard's link. */
export async function start(
  words: string[],
  env: Environment = {},
  prefix?: string[],
): Promise<Running> {
  const port = words.includes("--port") ? [] : ["--port", "0"];
  const launched = launch([...words, ...port], { FENCEWALK_TOKEN: TOKEN, ...env }, prefix);
  const { child, output, exitCode } = launched;
  const link = await new Promise<string>((resolve, reject) => {
    child.stdout.on("data", () => {
      const found = /Dashboard: (\S+)\n/.exec(output.stdout)?.[1];
      if (found) resolve(found);
    });
    exitCode.then(() => reject(new Error(`fencewalk ${words[0]} ended: ${output.stderr}`)));
  });
  const url = new URL(link).origin;
  const stop: Running["stop"] = (signal = "SIGTERM") => end(child, signal);
  return { ...launched, ...serviceClient(url), url, link, stop };
}
