// Whether the witnesses work, as an audit's controls would find. It enters no sandbox.
import { type Config, type Diagnosis, plainText, type WitnessConfig } from "@fencewalk/core";
import { expectControls, runLocally, witnessControl } from "../audit/controls.ts";
import type { Variant } from "../model/check.ts";
import { allListeners, type Listener, listenerName } from "../model/listener.ts";
import type { WitnessStatus } from "../witness/listeners/status.ts";
import { MAX_SESSIONS, type WitnessSession } from "../witness/session.ts";
import type { Witnesses } from "../witness/witnesses.ts";

const TIMEOUT_MS = 2000;

/** Sends a token as a control would. Says whether it arrived. */
async function isHeard(
  { name }: WitnessConfig,
  way: Variant,
  session: WitnessSession,
): Promise<boolean> {
  const controls = [witnessControl(name, way)];
  await expectControls(controls, session);
  const [outcome] = (await runLocally(controls, TIMEOUT_MS, session)).values();
  return outcome?.fault === undefined;
}

function reached({ name, url }: WitnessConfig): Diagnosis {
  const subject = `witness ${name}`;
  if (!url) return { subject, ok: true, detail: "The auditing process runs it." };
  return { subject, ok: true, detail: `It answers at ${url}, and has the same token.` };
}

async function checkPort(
  status: WitnessStatus,
  listener: Listener,
  session: WitnessSession,
): Promise<Diagnosis> {
  const subject = `witness ${status.witness.name}, ${listenerName(listener)}`;
  const fault = status.faultOf(listener);
  if (fault) return { subject, ok: fault.skippable, detail: fault.detail, fix: fault.fix };
  if (await isHeard(status.witness, { variables: {}, listener }, session))
    return { subject, ok: true, detail: "It heard a token." };
  const fix = "Check the witness's address, and open this port in the firewalls on the way.";
  return { subject, ok: false, detail: "It listens, but a token from here did not arrive.", fix };
}

async function checkZone(
  witness: WitnessConfig,
  zone: string,
  session: WitnessSession,
): Promise<Diagnosis> {
  const subject = `witness ${witness.name}, zone ${zone}`;
  if (await isHeard(witness, { variables: { zone } }, session))
    return { subject, ok: true, detail: "A name that was looked up here reached it." };
  const fix = `Delegate ${zone} to port 53 of ${witness.address}, with an NS record or a forwarding rule.`;
  return { subject, ok: false, detail: "A name that was looked up here did not reach it.", fix };
}

async function checkHostname(
  status: WitnessStatus,
  host: string,
  session: WitnessSession,
): Promise<Diagnosis[]> {
  const { witness } = status;
  const subject = `witness ${witness.name}, hostname ${host}`;
  const open = allListeners(witness).filter(
    (each) => each.protocol === "tcp" && each.host === witness.address && !status.faultOf(each),
  );
  if (open.length === 0) return [];
  const heard = await Promise.all(
    open.map((listener) => isHeard(witness, { variables: { host }, listener }, session)),
  );
  if (heard.includes(true)) return [{ subject, ok: true, detail: "It leads to the witness." }];
  const fix = `Give ${host} an A record for ${witness.address}, or remove hostname.`;
  return [{ subject, ok: false, detail: "A token that was sent to it did not arrive.", fix }];
}

async function checkWitness(status: WitnessStatus, session: WitnessSession): Promise<Diagnosis[]> {
  const { witness } = status;
  const trouble = status.trouble();
  if (trouble) return [{ subject: `witness ${witness.name}`, ok: false, ...trouble }];
  const found = await Promise.all([
    ...allListeners(witness).map((listener) => checkPort(status, listener, session)),
    witness.zone ? checkZone(witness, witness.zone, session) : [],
    witness.hostname ? checkHostname(status, witness.hostname, session) : [],
  ]);
  return [reached(witness), ...found.flat()];
}

/** What it gives is safe to print. */
export async function checkWitnesses(witnesses: Witnesses, config: Config): Promise<Diagnosis[]> {
  const shown = (text: string): string => plainText(config.redact(text));
  // A session for each, so that a token which goes astray to another standalone one does not count.
  const found = config.witnesses.map(async ({ name }) => {
    for (let count = 1; ; count++) {
      const session = await witnesses.begin((witness) => witness.name === name);
      const checks = session.statuses.map((status) => checkWitness(status, session));
      const diagnoses = (await Promise.all(checks).finally(() => session.end())).flat();
      const isSettled = !session.hasLostHolder || diagnoses.every(({ ok }) => ok);
      if (isSettled || count === MAX_SESSIONS) return diagnoses;
    }
  });
  return (await Promise.all(found)).flat().map(({ subject, ok, detail, fix }) => ({
    subject: shown(subject),
    ok,
    detail: shown(detail),
    fix: fix && shown(fix),
  }));
}
