// Runs jobs side by side. Each gets a lab of its own, in which its servers and browser end too.
import { once } from "node:events";
import { availableParallelism, cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {import("node:child_process").StdioOptions} Stdio
 * @typedef {(command: string[], stdio: Stdio) => import("node:child_process").ChildProcess} Enter
 */

/** Tests spend much of their time waiting for timeouts and schedules. */
const LABS = Math.min(availableParallelism() + 1, 8);
/** Up to this many run while they leave the machine idle. */
const MAX_LABS = 2 * LABS;
const IDLE_LOOK_MS = 2000;
const IDLE_SHARE = 0.15;

/** These take longest or wait most. If they started last, they would end with the machine to themselves. */
const FIRST = [
  /contract-(docker|kubernetes|podman)|via|own-container/,
  /faults\/(schedules|fleet|soak|alert-)/,
  /^(dashboard|egress cases|scouts on caches|scouts compared)$/,
];

/** @type {(job: { name: string }) => number} */
const startsFirst = ({ name }) => Number(FIRST.some((pattern) => pattern.test(name)));

/** @returns {Promise<boolean>} */
async function staysIdle() {
  const idleMs = () => cpus().reduce((sum, { times }) => sum + times.idle, 0);
  const before = idleMs();
  await sleep(IDLE_LOOK_MS, undefined, { ref: false });
  return idleMs() - before > IDLE_SHARE * IDLE_LOOK_MS * cpus().length;
}

/** Ends a job's output with the processor time of its whole lab, in hundredths of a second. */
const ADD_UP = `sed 's/.*) //' /proc/[0-9]*/stat | awk '{ n += $12 + $13 + $14 + $15 } END { print "ticks " n }'`;
const TIMED = ["sh", "-c", `"$@"; status=$?; ${ADD_UP}; exit $status`, "-"];
const TICKS = /^ticks (\d+)\n/m;

/**
 * @param {string[]} command
 * @param {Enter} enter
 * @returns {Promise<{ passed: boolean, output: string }>}
 */
export async function runInLab(command, enter) {
  const plain = process.stdout.isTTY && !process.env.NO_COLOR ? [] : ["env", "NO_COLOR=1"];
  const lab = enter([...plain, ...command], ["ignore", "pipe", "pipe"]);
  let output = "";
  for (const stream of [lab.stdout, lab.stderr]) {
    stream?.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
  }
  const [code] = await once(lab, "close");
  return { passed: code === 0, output };
}

/**
 * Prints each job's output as it ends, and a tally. Says whether all passed.
 * @param {{ name: string, command: string[], enter: Enter }[]} jobs
 * @returns {Promise<boolean>}
 */
export async function runInLabs(jobs) {
  const startedAtMs = performance.now();
  /** @type {string[]} */
  const failed = [];
  let passedTests = 0;
  let busyInAll = 0;
  /** @type {Set<Promise<void>>} */
  const running = new Set();
  for (const job of jobs.toSorted((a, b) => startsFirst(b) - startsFirst(a))) {
    while (running.size >= LABS) {
      const isIdle = await Promise.race([...running, staysIdle()]);
      if (isIdle && running.size < MAX_LABS) break;
    }
    const begunAtMs = performance.now();
    const run = runInLab([...TIMED, ...job.command], job.enter).then(({ passed, output }) => {
      const busy = Math.round(Number(TICKS.exec(output)?.[1]) / 100);
      busyInAll += busy;
      const wall = Math.round((performance.now() - begunAtMs) / 1000);
      process.stdout.write(output.replace(TICKS, ""));
      console.log(`Took ${wall} s, and ${busy} s of a processor: ${job.name}`);
      passedTests += Number(/ Tests .*?(\d+) passed/.exec(output)?.[1] ?? 0);
      if (!passed) failed.push(job.name);
      running.delete(run);
    });
    running.add(run);
  }
  await Promise.all(running);
  const seconds = Math.round((performance.now() - startedAtMs) / 1000);
  console.log(
    `In all: ${passedTests} tests passed, in ${seconds} s, and ${busyInAll} s of a processor.`,
  );
  for (const name of failed) console.log(`FAILED: ${name}`);
  return failed.length === 0;
}
