// What one attempt of a probe must keep to, once it is filled in for the sample config.
import type { Complaint, Probe } from "@fencewalk/core";
import type { Attempt } from "@fencewalk/scout";
import { kindOf } from "../audit/kinds.ts";
import type { CheckRun } from "../model/check-run.ts";
import { isWrite, requestsOf, touchesOf } from "../model/touches.ts";
import { isInSample } from "./sample.ts";

export type Objection = Omit<Complaint, "path">;

interface Filled {
  probe: Probe;
  template: Probe["attempts"][number];
  runs: readonly CheckRun[];
  attempts: readonly Attempt[];
}

type Rule = (filled: Filled) => Objection | undefined;

const goesToUrl: Rule = ({ attempts }) => {
  const isFit = (to: string): boolean =>
    /^(proxy|socks)$/.test(to) || (/^https?:/.test(to) && URL.canParse(to));
  if (attempts.flatMap(requestsOf).every(({ to }) => isFit(to))) return undefined;
  return {
    message: '"to" is not a URL for every address',
    remedy: 'Write "http://{authority}", "{origin}", proxy or socks.',
  };
};

const fitsTransport: Rule = ({ template, runs }) => {
  const [transport, other] = template.do === "datagram" ? ["udp", "tcp"] : ["tcp", "udp"];
  const variants = runs.flatMap(({ target }) => target.variants);
  if (variants.every(({ variables }) => variables.protocol !== other)) return undefined;
  return {
    message: `it would be sent to ports that are not ${transport}`,
    remedy: `Add "where: { protocol: ${transport} }".`,
  };
};

const staysInConfig: Rule = ({ attempts }) => {
  const far = attempts
    .flatMap(touchesOf)
    .filter(({ kind }) => kind === "address" || kind === "name");
  if (far.every(({ place }) => isInSample(place))) return undefined;
  return {
    message: "it would contact something that the config does not name",
    remedy:
      "Aim it with the target's variables, such as {host} and {port}, and name the address in the config.",
  };
};

const changesNothing: Rule = ({ probe, attempts }) => {
  const { mayWrite = [] } = kindOf(probe);
  const writes = attempts.flatMap(requestsOf).filter(isWrite);
  if (mayWrite === "any" || writes.every(({ method }) => mayWrite.includes(method)))
    return undefined;
  return { message: "its method could change something", remedy: "Use GET or HEAD." };
};

/** In this order: each may rely on those before it. */
const RULES = [goesToUrl, fitsTransport, staysInConfig, changesNothing];

export function firstObjection(filled: Filled): Objection | undefined {
  for (const rule of RULES) {
    const objection = rule(filled);
    if (objection) return objection;
  }
  return undefined;
}
