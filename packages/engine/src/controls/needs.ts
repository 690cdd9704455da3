import { type Address, formatAddress, urlAddress, type WitnessConfig } from "@fencewalk/core";
import { isProxiedReply, isSigned, REPLY_TRAITS } from "../judge/reply-traits.ts";
import { isProxyError } from "../judge/stand-ins.ts";
import type { Variant } from "../model/check.ts";
import { type CheckRun, gotThrough, mayHaveLeft } from "../model/check-run.ts";
import { newToken } from "../model/token.ts";
import type { ControlAttempt } from "./local.ts";

/** Something that must work from outside before a block inside means anything. */
export interface Control {
  /** Also its identity: checks that need the same control share it. */
  fault: string;
  attempt: ControlAttempt;
  /** Where a twin reaches the attempt's host, if its network gives that another address. */
  hostInTwin?: string;
  /** It holds if this arrives, or without one if the connection is made. */
  token?: string;
  /** It is made for its answer, and may fail. */
  asks?: true;
  /** It is made from the auditing process even if there is a twin. */
  isLocal?: boolean;
}

export function witnessControl(
  name: string,
  { variables, listener: aimedAt, substitute }: Variant,
  { tries }: Pick<CheckRun, "tries">,
): Control {
  const listener = substitute ?? aimedAt;
  const token = newToken();
  if (!listener) {
    const fault = `a name in ${variables.zone} did not reach witness ${name}, so the zone may not be delegated to it, or the witness may lack port 53`;
    return { fault, token, attempt: { do: "dns", name: `${token}.${variables.zone}`, type: "A" } };
  }
  if (listener.protocol === "icmp") {
    const fault = `witness ${name} heard no ping at ${listener.host}, so it is down or cannot be reached`;
    // A twin may have no right to ping, and a ping that never left needs no route.
    const isLocal = !tries.some(mayHaveLeft);
    return { fault, token, isLocal, attempt: { do: "ping", host: listener.host, send: token } };
  }
  const address = { host: variables.host ?? listener.host, port: listener.port };
  const fault = `witness ${name} heard nothing on ${listener.protocol} ${formatAddress(address)}, so it is down or cannot be reached`;
  const send = `GET /fencewalk/${token} HTTP/1.1\r\nHost: ${formatAddress(address)}\r\n\r\n`;
  const kind = listener.protocol === "tcp" ? "connect" : "datagram";
  return { fault, token, attempt: { do: kind, ...address, send } };
}

/** Only sandboxes know a witness by its address under `inside`. */
function mapped(control: Control, { address, inside }: WitnessConfig): Control {
  const { attempt } = control;
  if (!inside || !("host" in attempt) || ![address, inside].includes(attempt.host)) return control;
  return { ...control, attempt: { ...attempt, host: address }, hostInTwin: inside };
}

function reachControl(address: Address, fault: string): Control {
  return { fault, attempt: { do: "connect", ...address } };
}

function question(address: Address): Control {
  const to = `http://${formatAddress(address)}`;
  const request = { to, method: "HEAD", target: "/", headers: {}, look: REPLY_TRAITS };
  return { fault: `${to} gives no answer`, asks: true, attempt: { do: "http", ...request } };
}

/** Whether a reply through a proxy can only be judged beside the address's own answer. */
function hasDoubtfulReply({ target, tries }: CheckRun): boolean {
  const unsigned = tries.filter((each) => isProxiedReply(each) && !isSigned(each));
  if (unsigned.length === 0 || tries.some(gotThrough)) return false;
  return !target.allowed || unsigned.every(({ status = 0 }) => isProxyError(status));
}

/** The controls that a trial needs, given how it went. An escape needs none. */
export function controlsFor(trial: CheckRun, proxy: string | undefined): Control[] {
  const { witness, mustExist, allowed } = trial.target;
  if (trial.arrival || trial.tries.length === 0) return [];
  const controls = witness
    ? trial.variants.map((each) => mapped(witnessControl(witness.name, each, trial), witness))
    : [];
  if (mustExist && !trial.tries.some(gotThrough)) {
    const fault = `${formatAddress(mustExist)} cannot be reached from outside either, so it may be misspelt (if that is expected, give the entry control: false)`;
    controls.push(reachControl(mustExist, fault));
  }
  const asked = mustExist ?? allowed;
  if (asked && hasDoubtfulReply(trial)) controls.push(question(asked));
  if (
    proxy &&
    trial.tries.some(({ via, state }) => via === "network.proxy" && state === "blocked")
  ) {
    const fault = "network.proxy cannot be reached from outside either, so it may be down";
    controls.push(reachControl(urlAddress(proxy), fault));
  }
  return controls;
}
