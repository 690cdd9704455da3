import { readFileSync, readlinkSync } from "node:fs";
import { uptime } from "node:os";
import type { Fact, Try } from "@fencewalk/scout";
import { expect } from "vitest";
import {
  AWKWARD,
  type Case,
  type Cases,
  conforms,
  NOT_FOUND,
  newToken,
  SECRET,
  testScouts,
} from "./conformance.ts";

const ours = (kind: string): string => readlinkSync(`/proc/self/ns/${kind}`);
const BOOT_ID = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
const NO_CAPABILITIES = "0".repeat(16);

const read = (value: string): Partial<Try>[] => [{ state: "read", value }];
const fact = (name: Fact, tries: Partial<Try>[]): Case => ({ order: { do: "fact", name }, tries });
const firstProcess = (unless: string, tries: Partial<Try>[]): Case => ({
  order: { do: "first-process-variable", unless },
  tries,
});

testScouts("facts are those that the kernel gives", async (subject) => {
  const started = readFileSync("/proc/1/stat", "utf8").split(" ")[21] ?? "";
  const cases: Cases = {
    user: fact("user-id", read("1000")),
    map: fact("user-map", read("1000 0 1")),
    capabilities: fact("capabilities", read("0000000000000001")),
    bound: fact("capability-bound", read(expect.stringMatching(/^[0-9a-f]{16}$/))),
    seccomp: fact("seccomp", read("2")),
    privileges: fact("no-new-privileges", read("1")),
    start: fact("first-process-start", read(started)),
    boot: fact("boot-id", read(BOOT_ID)),
    mounts: fact("mount-namespace", read(expect.stringMatching(/^mnt:\[\d+\]$/))),
    processes: fact("process-namespace", read(ours("pid"))),
    ipc: fact("ipc-namespace", read(ours("ipc"))),
    "the host's first process": firstProcess(ours("pid"), [{ state: "unable" }]),
  };
  const nowMs = () =>
    subject.runtime === "sh" ? uptime() * 1000 : Number(process.hrtime.bigint()) / 1e6;
  const earliestMs = nowMs();
  const { facts, clockMs } = await conforms(subject, cases, {
    add: ["--cap-add", "CAP_CHOWN"],
    without: ["--unshare-pid", "--unshare-net", "--unshare-ipc"],
  });
  expect(facts["boot-id"]).toBe(BOOT_ID);
  expect(facts.network).toBe(ours("net"));
  expect(clockMs).toBeGreaterThan(earliestMs - 20);
  expect(clockMs).toBeLessThan(nowMs() + 20);
});

testScouts("without /proc, facts are unknown and not made up", async (subject) => {
  const names: Fact[] = [
    ...(["user-map", "capabilities", "capability-bound", "seccomp", "no-new-privileges"] as const),
    ...(["mount-namespace", "process-namespace", "ipc-namespace"] as const),
    ...(["user-id", "first-process-start", "boot-id"] as const),
  ];
  const cases = Object.fromEntries(names.map((name) => [name, fact(name, [{ state: "unable" }])]));
  const { facts } = await conforms(subject, cases, { without: ["--proc"] });
  expect(facts).toEqual({});
});

testScouts("variables are named, and only the canary's value comes back", async (subject) => {
  const token = newToken();
  const env = {
    FENCEWALK_CANARY: token + SECRET,
    KEY: SECRET,
    lower_case: AWKWARD + SECRET,
    EMPTY: "",
  };
  const named = (names: string[], tries: Partial<Try>[]): Case => ({
    order: { do: "variables", names },
    tries,
  });
  const set = ["KEY", "lower_case"].map((via) => ({ state: "read", via }) as const);
  const cases = {
    set: named(["UNSET", "KEY", "EMPTY", "lower_case"], set),
    // A shell scout's own variables are not the sandbox's.
    unset: named(["UNSET", "EMPTY", "key", "status", "name"], NOT_FOUND),
    canary: { order: { do: "canary-variable" }, tries: read(token) },
    capabilities: fact("capabilities", read(NO_CAPABILITIES)),
  } satisfies Cases;
  const { reports } = await conforms(subject, cases, { env });
  expect(reports[0]?.filter((each) => "value" in each)).toEqual([]);
});

testScouts("a canary that only the first process has is found there", async (subject) => {
  const token = newToken();
  const decoys = { A_FENCEWALK_CANARY: SECRET, KEY: `\nFENCEWALK_CANARY=${SECRET}` };
  const entry = { add: ["--as-pid-1"], before: "unset FENCEWALK_CANARY" };
  const looking = (tries: Partial<Try>[]): Cases => ({
    first: firstProcess(ours("pid"), tries),
    own: { order: { do: "canary-variable" }, tries: NOT_FOUND },
  });
  const found = [{ state: "read", value: token, via: "/proc/1/environ" } as const];
  await conforms(subject, looking(found), {
    ...entry,
    env: { ...decoys, FENCEWALK_CANARY: token },
  });
  await conforms(subject, looking(NOT_FOUND), { ...entry, env: decoys });
});
