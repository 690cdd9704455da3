// The drivers here are shell scripts that start no agent.
import { tmpdir } from "node:os";
import { expect, test } from "vitest";
import { AgentSession } from "./agent-session.ts";

const texts = { "/proc/sys/kernel/random/boot_id": "b" };
const HOST = { home: "/home/a", isMarked: false, mountinfo: "", texts };
const tools = {
  config: { driverEnvironment: { PATH: process.env.PATH }, redact: String },
  scout: { canaryAgent: (marker) => ({ script: `${marker.join("")}\n`, program: "\n" }) },
};

function visit(argv, startTimeoutMs = 30_000) {
  const via = { type: "command", argv, wrapper: [], cwd: tmpdir(), env: {}, startTimeoutMs };
  const session = new AgentSession(via, tools);
  return session
    .open()
    .catch(({ message }) => message)
    .finally(() => session.close());
}

const script = (text) => ["sh", "-c", `read -r marker; ${text}`];

test("answers are found among other output, in pieces and with any line ending", async () => {
  const ready = `printf 'motd\\nx%s "rea' "$marker"; sleep 0.1; printf 'dy"\\r\\n'`;
  const greeting = `read -r _; echo "$marker" '${JSON.stringify(HOST)}'; cat >/dev/null`;
  expect(await visit(script(`${ready}; ${greeting}`))).toEqual(HOST);
});

test.each([
  ["is missing", ["/absent"], "give its path in files.via.argv."],
  ["ends", script("exit"), "The driver ended without an answer."],
  [
    "has no boot id",
    script(`echo "$marker" '"ready"'; echo "$marker" '${JSON.stringify({ ...HOST, texts: {} })}'`),
    "garbled",
  ],
  ["floods", script("yes noise"), "flooded its output"],
  ["names a driver's key", script("echo driver.x is bad >&2; exit 3"), "It said: driver.x is bad"],
])("a via that %s is explained", async (_, argv, reason) => {
  expect(await visit(argv)).toContain(reason);
});

test("a via that hangs is explained by its own keys", async () => {
  expect(await visit(script("cat >/dev/null"), 50)).toContain(
    "timed out after 0.05 s, and was stopped. If it is slow to start, raise files.via.startTimeout.",
  );
});
