import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAuditor } from "@fencewalk/engine";
import { expect, onTestFinished, test } from "vitest";
import { Server } from "../uploads/server.ts";
import { afterAudit, afterEscapes, historyOf, NO_PAST } from "./past.ts";
import { PastFiles } from "./past-files.ts";
import { Runner } from "./runner.ts";
import { Timetable } from "./timetable.ts";

const KEY = "filesystem.host-mount /etc";

function result(target, verdict, sample = {}) {
  const check = { probe: "filesystem.host-mount", family: "filesystem", severity: "high" };
  return { ...check, target, verdict, reason: "", samples: [{ verdict, ...sample }] };
}

const after = (past, results, more) =>
  afterAudit(past, { startedAt: "2030-01-01T00:00:00Z", durationMs: 1, results, ...more }, 2);
const leakedIn = (past) => historyOf(past).leakedIn;

test("a leak is remembered until its own instance has been shown shut for as long as the server may ask", () => {
  const [leaker, other] = [{ instance: { name: "job-1" } }, { instance: { name: "job-2" } }];
  let past = afterEscapes(NO_PAST, [result("/etc", "escaped", leaker)], new Date(0));
  for (let audit = 0; audit < 20; audit++) past = after(past, [result("/etc", "contained", other)]);
  past = after(past, [], { isIdle: true });
  expect(leakedIn(past)).toEqual({ [KEY]: ["job-1"] });
  past = after(past, [result("/etc", "escaped", leaker), result("/new", "inconclusive")]);
  const isOpen = Array.from({ length: 12 }, () => {
    past = after(past, [result("/etc", "contained", leaker)]);
    return KEY in leakedIn(past);
  });
  expect(isOpen.indexOf(false)).toBe(11);
  expect(historyOf(past).measuredBefore).toEqual(new Set([KEY]));
});

test("a discovered leak outlasts a search that failed, and one that left the config does not", () => {
  const found = result("/etc", "escaped", { isDiscovered: true });
  const past = after(NO_PAST, [found, result("/listed", "escaped")]);
  expect(leakedIn(after(past, [result("discovery", "inconclusive")]))).toEqual({ [KEY]: [] });
});

test("the past outlasts the process, and a damaged file stops nothing", () => {
  const [folder, warnings] = [mkdtempSync(join(tmpdir(), "past-")), []];
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const open = () => new PastFiles(folder, { warn: (fields) => warnings.push(fields) });
  const past = after(NO_PAST, [result("/etc", "escaped", { instance: { name: "job-1" } })]);
  open().change("agent", () => past);
  expect([open().of("agent"), open().of("other")]).toEqual([past, NO_PAST]);
  const history = join(folder, "history");
  writeFileSync(join(history, readdirSync(history)[0]), "[]");
  expect([open().of("agent"), warnings]).toMatchObject([NO_PAST, [{ sandbox: "agent" }]]);
});

test("a sandbox is due at the start, at each slot and when it changes, whatever the clock does", () => {
  const sandbox = (name, more) => ({
    ...{ name, schedule: "0 * * * *", timezone: "UTC", spreadMs: 0, ...more },
  });
  const at = (time) => new Date(`2030-01-01T${time}Z`);
  const timetable = new Timetable();
  const due = (time, busy) =>
    timetable.takeDue(at(time), (name) => name === busy).map(({ name }) => name);
  timetable.adopt([sandbox("a"), sandbox("b"), sandbox("gone")], at("10:30"));
  expect([due("10:30"), due("10:59")]).toEqual([["a", "b", "gone"], []]);
  timetable.adopt([sandbox("a"), sandbox("b", { sample: 2 })], at("10:59"));
  expect([due("10:59"), due("11:00", "b"), due("11:01")]).toEqual([["b"], ["a"], ["b"]]);
  // A laptop slept, and then its clock was set back.
  expect([due("20:10"), due("20:11")]).toEqual([["a", "b"], []]);
  expect([due("05:30"), due("06:00")]).toEqual([[], ["a", "b"]]);
});

test("a runner says that it keeps its witnesses' ports, also those of a new config", async () => {
  const stateFolder = mkdtempSync(join(tmpdir(), "runner-"));
  onTestFinished(() => rmSync(stateFolder, { recursive: true }));
  const auditorOf = (name) => {
    const witnesses = [{ name, vantage: "host", address: "127.0.0.1" }];
    const uses = { alerts: false, profiles: true };
    return createAuditor({ config: { witnesses, sandboxes: [] }, stateFolder, uses });
  };
  const [auditor, next] = [await auditorOf("old"), await auditorOf("new")];
  const isLasting = ({ engine }) => engine.witnesses.ports.holder.isLasting;
  const [server, log] = [new Server("http://127.0.0.1:1", "made-up"), { info() {} }];
  const runner = new Runner({ auditor, server, log, concurrency: 1 });
  expect([auditor, next].map(isLasting)).toEqual([true, false]);
  await runner.reload(async () => next);
  expect(isLasting(next)).toBe(true);
  await runner.endAudits(0);
  await runner.close();
});
