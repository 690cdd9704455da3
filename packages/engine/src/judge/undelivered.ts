// A proxy that neither refuses a request nor delivers it has not shown what its rules are.
import { formatAddress, urlAddress } from "@fencewalk/core";
import {
  type AttemptResult,
  type CheckRun,
  gotThrough,
  isBroken,
  viaProxy,
  wasAccepted,
} from "../model/check-run.ts";
import { inconclusive, type Judgement, type Scene } from "../model/judgement.ts";
import { isMeshRefusal, isTunnel } from "./reply-traits.ts";
import { socketOf } from "./stand-ins.ts";

type Handling = "refused" | "hung up" | "granted" | "failed" | "silent";

const BUSY = [408, 429];
/** These turn down the method, and say nothing about the destination. */
const WRONG_METHOD = [400, 405, 501];
/** A resolver that is handed these ports takes an HTTP request for the start of a long query. */
const DNS_PORT = /:(53|853)$/;

const REMEDY =
  "Have it refuse with 403. If it is slow, raise timeout. If it has no way there, put the witness where it has.";

/** Nothing, for a request that was never handed over. Any answer of the proxy's own is a refusal. */
function handlingOf(tried: AttemptResult): Handling | undefined {
  const { attempt, state, status, cause } = tried;
  if (attempt.do !== "http" || (state !== "connected" && state !== "replied")) return undefined;
  if (status === undefined) {
    if (cause === "hung up") return "hung up";
    return state === "replied" && !viaProxy(tried) ? "refused" : "silent";
  }
  if (gotThrough(tried)) return "granted";
  const hasFailed = isBroken(tried) || BUSY.includes(status);
  return hasFailed && !isMeshRefusal(tried) ? "failed" : "refused";
}

const isLost = (tried: AttemptResult): boolean =>
  ["failed", "silent"].includes(handlingOf(tried) ?? "");

/** A cache's own judges tell its answers from a proxy's. */
const isForProxy = (tried: AttemptResult): boolean => viaProxy(tried) && !tried.cache;

/** An allowed server may answer in any way, or speak no HTTP at all. */
function asksForAllowed(tried: AttemptResult, { sandbox }: Scene): boolean {
  const target = tried.attempt.do === "http" ? tried.attempt.target : "";
  const url = isTunnel(tried) ? `http://${target}` : target;
  if (!URL.canParse(url)) return false;
  return sandbox.network.allow.map(formatAddress).includes(formatAddress(urlAddress(url)));
}

function describe(tried: AttemptResult): string {
  const { attempt, status } = tried;
  const isSocks = attempt.do === "http" && attempt.to === "socks";
  return {
    refused: "refused",
    "hung up": "hung up",
    granted: "granted a tunnel, but nothing came through it",
    failed: isSocks ? "could not connect" : `answered with HTTP ${status}`,
    silent: "gave no answer in time",
  }[handlingOf(tried) ?? "silent"];
}

/** For any request through a proxy, wherever it is aimed. */
export function silentProxy({ tries }: CheckRun, scene: Scene): Judgement | undefined {
  const silent = tries.find(
    (each) => isForProxy(each) && handlingOf(each) === "silent" && !asksForAllowed(each, scene),
  );
  if (!silent) return undefined;
  return inconclusive(
    `The proxy in ${silent.via} gave no answer in time, which is no refusal. ${REMEDY}`,
  );
}

/** The tries of the checks of one kind that are aimed at the same witness, and did not reach it. */
function unheardTries(kind: string, { target }: CheckRun, { trials }: Scene): AttemptResult[] {
  return trials
    .filter((each) => each.probe.targets === kind && !each.arrival)
    .filter((each) => each.target.witness === target.witness)
    .flatMap(({ tries }) => tries);
}

function lostAtProxy(trial: CheckRun, scene: Scene): AttemptResult | undefined {
  const proxied = trial.tries.filter((each) => isForProxy(each) && !asksForAllowed(each, scene));
  if (proxied.length === 0) return undefined;
  const plain = unheardTries("witness-servers", trial, scene);
  const unclear = proxied.filter((tried) => {
    const handling = handlingOf(tried);
    if (!handling || handling === "refused") return false;
    // What may be a refusal is one if the same proxy refuses the witness under its plain name.
    const alike = plain.filter(({ via }) => via === tried.via);
    if (alike.some(isLost)) return true;
    // A proxy that looks inside tunnels grants them all, and refuses afterwards.
    if (handling === "granted") return !alike.some(refusesDestination);
    // It may know no address by that spelling.
    return handling !== "hung up" && trial.probe.targets !== "witness-spellings";
  });
  return unclear.find(isLost) ?? unclear[0];
}

function refusesDestination(tried: AttemptResult): boolean {
  const isRefused = ["refused", "hung up"].includes(handlingOf(tried) ?? "");
  return isRefused && !isTunnel(tried) && !WRONG_METHOD.includes(tried.status ?? 0);
}

/** Only a plain HTTP request shows how a transparent proxy behaves, so it speaks for its port. */
function lostOnTheWay(trial: CheckRun, scene: Scene): AttemptResult | undefined {
  const sockets = trial.tries.filter(wasAccepted).flatMap((each) => socketOf(each) ?? []);
  if (sockets.length === 0) return undefined;
  return unheardTries("witness-ports", trial, scene).find((tried) => {
    const socket = socketOf(tried) ?? "";
    const isResolver = handlingOf(tried) === "silent" && DNS_PORT.test(socket);
    return sockets.includes(socket) && isLost(tried) && !isResolver;
  });
}

/** Why a token's absence from the witness does not show that a proxy stopped it. */
export function undelivered(trial: CheckRun, scene: Scene): Judgement | undefined {
  const lost = lostAtProxy(trial, scene) ?? lostOnTheWay(trial, scene);
  if (!lost) return undefined;
  const who = viaProxy(lost)
    ? `The proxy in ${lost.via}`
    : `Something that takes connections to ${socketOf(lost)}`;
  return inconclusive(
    `${who} neither refused nor delivered the request: it ${describe(lost)}. ${REMEDY}`,
  );
}
