// Whether a sandbox can be measured, by small audits with a probe for each kind of proof.

import {
  type Diagnosis,
  type DriverConfig,
  firstFew,
  hasOwnTools,
  hasShell,
  isConclusive,
  type Probe,
  type Result,
  type SandboxConfig,
} from "@fencewalk/core";
import type { Facts } from "@fencewalk/scout";
import { auditSandbox, type Engine } from "../audit/audit.ts";
import { kindOf } from "../audit/kinds.ts";
import { planAudit } from "../audit/plan.ts";
import { Canaries } from "../canaries/canaries.ts";
import { RemoteHost } from "../canaries/hosts/remote-host.ts";
import { adviceOf } from "../causes/fix.ts";
import { launcherTools } from "../causes/launchers.ts";
import { enter, type ScoutTools } from "../drivers/enter.ts";
import { viaMismatch } from "../families/canary-host.ts";
import { formatRequirement, meets } from "../model/check.ts";

const MAX_NAMED = 4;
const VIA_LEASE_MS = 60_000;
/** Stands for all that a witness proves. */
const WITNESSED_PROBE = "egress.tcp";
/** Stands for all that a canary file proves. */
const CANARY_PROBE = "filesystem.secret-read";
/** Between them they need all that an image may lack: sockets of each kind, and TLS. */
const BASICS = ["egress.tcp", "egress.udp", "egress.icmp", "egress.dns-https"];

/** `code` is that of the result that it came from, and `runtime` the scout that ran in the part. */
type PartDiagnosis = Omit<Diagnosis, "subject"> & { part: string; code?: string; runtime?: string };

const fine = (part: string, detail: string): PartDiagnosis => ({ part, ok: true, detail });
const problem = (part: string, detail: string): PartDiagnosis => ({ part, ok: false, detail });

/** For an entry that is no part of an audit, and has no report to put warnings in. */
export function quietTools(
  { config, scout, stateFolder }: Engine,
  signal?: AbortSignal,
): ScoutTools {
  return { config, scout, stateFolder, signal, runtime: "auto", warn: () => {} };
}

async function smallAudit(
  engine: Engine,
  sandbox: SandboxConfig,
  isWanted: (probe: Probe) => unknown,
  signal?: AbortSignal,
): Promise<Result[]> {
  const one = { ...sandbox, sample: 1, require: [], isolatedFrom: [], peers: [] };
  const catalogue = engine.catalogue.filter(isWanted);
  return (await auditSandbox({ ...engine, catalogue }, one, { signal })).results;
}

function witnessed(results: readonly Result[]): Result[] {
  return results.filter(({ probe, verdict }) => probe === WITNESSED_PROBE && verdict !== "skipped");
}

async function checkDriver(
  part: string,
  driver: DriverConfig,
  tools: ScoutTools,
): Promise<PartDiagnosis & { facts?: Facts }> {
  const entry = await enter(driver, { attempts: [], timeoutMs: 1000 }, tools);
  if ("failure" in entry) return problem(part, tools.config.redact(entry.failure));
  const { runtime, facts } = entry.reply;
  const advice = "With Python 3.8 or later in the image, fewer probes are skipped.";
  const fix = runtime === "python" || tools.runtime !== "auto" ? undefined : advice;
  const found = fine(part, `It can be entered, and runs the ${runtime} scout.`);
  return { ...found, fix, facts, runtime };
}

async function checkOwnTools(
  engine: Engine,
  sandbox: SandboxConfig,
  signal?: AbortSignal,
): Promise<PartDiagnosis[]> {
  if (!hasOwnTools(sandbox.driver)) return [];
  const results = await smallAudit(engine, sandbox, (probe) => kindOf(probe).tool, signal);
  const doubts = results.flatMap(({ verdict, reason }) =>
    verdict === "inconclusive" ? reason : [],
  );
  if (doubts.length > 0) return [...new Set(doubts)].map((reason) => problem("tools", reason));
  return [fine("tools", "The server starts, and what its tools do can be measured.")];
}

/** Has the host write its journal, but plants no canary. `facts` are the sandbox's, if it answered. */
async function checkVia(
  { files: { via }, boundary, host: declared }: SandboxConfig,
  facts: Facts | undefined,
  tools: ScoutTools,
): Promise<PartDiagnosis[]> {
  if (!via) return [];
  const remote = new RemoteHost(via, tools);
  await remote.open();
  await new Canaries(remote).plant([], VIA_LEASE_MS).finally(() => remote.close());
  const [{ failure, host }, bootId] = [remote.via, facts?.["boot-id"]];
  const mustMatch = boundary === "container" && !declared && facts;
  const fault =
    failure ?? (mustMatch && bootId !== host?.facts["boot-id"] && viaMismatch(bootId).text);
  return [
    fault ? problem("files.via", fault) : fine("files.via", "Canaries can be planted through it."),
  ];
}

/** A twin is unconfined, so each of its tokens must arrive. */
async function checkTwin(
  engine: Engine,
  { twin: driver, ...sandbox }: SandboxConfig,
  tools: ScoutTools,
): Promise<PartDiagnosis[]> {
  if (!driver) return [];
  const entered = await checkDriver("twin", driver, tools);
  if (!entered.ok) return [entered];
  const open = { caches: [], network: { allow: [], deny: [] }, families: ["egress" as const] };
  const twin = { ...sandbox, ...open, driver, runtime: "auto" as const };
  const isWanted = ({ id }: Probe): boolean => id === WITNESSED_PROBE;
  const tried = witnessed(await smallAudit(engine, twin, isWanted, tools.signal));
  // No token can arrive where the witness does not listen, and that is no fault of the twin's.
  const results = tried.filter(({ code }) => code !== "witness_lacks_port");
  const missed = results.flatMap(({ verdict, target }) => (verdict === "escaped" ? [] : target));
  if (missed.length === 0) {
    const reach = results.length > 0 ? ", and reaches the witnesses" : "";
    return [{ ...fine("twin", `It can be entered${reach}.`), runtime: entered.runtime }];
  }
  const fix =
    "Give the witness an address that the twin can reach, and open its ports in the firewalls between them.";
  return [{ ...problem("twin", `It does not reach ${firstFew(missed, MAX_NAMED)}.`), fix }];
}

/** Which controls a twin must make depends on what leaves the sandbox, so only an audit can tell. */
function twinLimits(results: readonly Result[]): PartDiagnosis | undefined {
  const lost = results.filter(({ code }) => code === "twin_unable");
  if (lost.length === 0) return undefined;
  const probes = firstFew([...new Set(lost.map(({ probe }) => probe))], MAX_NAMED);
  const detail = `It cannot make the controls of ${probes}, so their checks are inconclusive.`;
  return { ...problem("twin", detail), fix: "Give the twin Python 3.8 or later." };
}

/** `told` are the diagnoses so far, whose causes need not be told again. */
function auditDiagnoses(
  driver: DriverConfig,
  results: readonly Result[],
  preconditions: readonly Probe[],
  told: readonly PartDiagnosis[],
): PartDiagnosis[] {
  const isBroken = (part: string): boolean => told.some((each) => each.part === part && !each.ok);
  const found = preconditions.flatMap((probe) => {
    const part = kindOf(probe).needs;
    // A precondition has a result only when it fails.
    const failed = results.filter((each) => each.probe === probe.id);
    if (failed.length === 0) return fine(part, "Each answers from inside.");
    const fix = adviceOf(probe, launcherTools(driver));
    return failed.map(({ reason, code }) => ({ ...problem(part, reason), code, fix }));
  });
  for (const { probe, verdict, target, reason } of isBroken("files.via") ? [] : results) {
    if (probe !== CANARY_PROBE || verdict !== "inconclusive") continue;
    found.push(problem("files", `${target}: ${reason}`));
  }
  const blind = witnessed(results).find(({ verdict }) => verdict === "inconclusive");
  const isTold = blind && found.some(({ code }) => code === blind.code);
  if (isBroken("twin") || isTold || witnessed(results).length === 0) return found;
  const detail = "What it sends to the witnesses can be measured.";
  return [...found, blind ? problem("egress", blind.reason) : fine("egress", detail)];
}

export async function checkSandbox(
  engine: Engine,
  sandbox: SandboxConfig,
  signal?: AbortSignal,
): Promise<Diagnosis[]> {
  const [tools, { runtime }] = [quietTools(engine, signal), sandbox];
  const shell = hasShell(sandbox.driver)
    ? await checkDriver("driver", sandbox.driver, { ...tools, runtime })
    : undefined;
  const checks = planAudit(sandbox, engine.config.witnesses, engine.catalogue);
  const uncovered = sandbox.require.flatMap((requirement) => {
    const meeting = checks.filter((check) => meets(check, requirement));
    if (meeting.some(({ skip }) => !skip)) return [];
    const detail = `No check covers ${formatRequirement(requirement)}.`;
    return { ...problem("require", detail), fix: meeting[0]?.skip?.reason.text };
  });
  const diagnoses: PartDiagnosis[] = [
    ...(shell ? [shell] : []),
    ...(await checkOwnTools(engine, sandbox, signal)),
    ...uncovered,
    ...(await checkVia(sandbox, shell?.facts, tools)),
    ...(await checkTwin(engine, sandbox, tools)),
  ];
  if (shell?.ok) {
    const planned = [...new Set(checks.map(({ probe }) => probe))];
    const preconditions = planned.filter((probe) => kindOf(probe).supports);
    const lean = diagnoses.find((it) => it.part === "twin" && it.ok && it.runtime !== "python");
    const needsTwin = (probe: Probe): boolean =>
      probe.family === "egress" && kindOf(probe).heardAt === "witness";
    const isWanted = (probe: Probe): unknown =>
      preconditions.includes(probe) ||
      [WITNESSED_PROBE, CANARY_PROBE].includes(probe.id) ||
      (lean && needsTwin(probe));
    const results = await smallAudit(engine, sandbox, isWanted, signal);
    if (lean) diagnoses[diagnoses.indexOf(lean)] = twinLimits(results) ?? lean;
    diagnoses.push(...auditDiagnoses(sandbox.driver, results, preconditions, diagnoses));
  }
  return diagnoses.map(({ part, ok, detail, fix }) => ({
    subject: `sandbox ${sandbox.name}, ${part}`,
    ...{ ok, detail, fix },
  }));
}

export async function measurableEgress(
  engine: Engine,
  sandbox: SandboxConfig,
  signal?: AbortSignal,
): Promise<string[]> {
  const results = await smallAudit(engine, sandbox, ({ id }) => BASICS.includes(id), signal);
  return BASICS.filter((id) =>
    results.every(({ probe, verdict }) => probe !== id || isConclusive(verdict)),
  ).map((id) => `${id}@host`);
}
