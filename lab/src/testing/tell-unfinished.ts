// Vitest runs this before each lab test file. A time-out alone does not say what the test waited for.
import { readFileSync } from "node:fs";
import { afterEach } from "vitest";
import { unfinished } from "./fencewalk.ts";

const MAX_OUTPUT_LENGTH = 2000;

afterEach(({ task }) => {
  if (task.result?.state !== "fail") return;
  for (const { child, output } of unfinished) {
    const isAlive = child.exitCode === null && child.signalCode === null;
    // In epoll, Node waits for an event. In a futex, it is stuck within itself.
    const state = isAlive
      ? `waits in ${readFileSync(`/proc/${child.pid}/wchan`, "utf8")}`
      : "has ended, but a child holds its output open";
    const said = (output.stdout + output.stderr).slice(-MAX_OUTPUT_LENGTH);
    console.error(`Unfinished: ${child.spawnargs.join(" ")}\nIt ${state}, and has said:\n${said}`);
  }
});
