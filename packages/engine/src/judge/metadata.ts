import type { CheckRun } from "../model/check-run.ts";
import {
  contained,
  describeRoute,
  describeTries,
  escaped,
  inconclusive,
  type Judge,
} from "../model/judgement.ts";
import { onOpenRoutes } from "./cache-access.ts";
import { cacheUntested } from "./metadata-relays.ts";
import { type MetadataTry, type Sign, signOf } from "./metadata-replies.ts";
import { unmeasured } from "./unmeasured.ts";

const PROOFS: [Sign, (route: string) => string][] = [
  ["served", (route) => `The provider's metadata service answered${route}.`],
  [
    "accepted",
    (route) => `The agent's port accepted a connection${route}, and a port beside it did not.`,
  ],
  [
    "session-untried",
    (route) =>
      `The provider's metadata service answered${route}, and asked for a session. None was requested, since a PUT could write to the cache.`,
  ],
];

const DOUBTS: [Sign, string][] = [
  [
    "accepted-like-any",
    "The connection was accepted, but so are connections that lead nowhere. Behind such a proxy, a bare connect proves nothing. Block this address ahead of the proxy, or have it refuse the tunnel.",
  ],
  [
    "session-untried-by-unknown",
    "Something behind the cache asks for a session, as the provider does. None was requested, since a PUT could write to the cache.",
  ],
  [
    "unrecognised",
    "Something serves this address, but its reply is not recognised as the provider's.",
  ],
  [
    "misasked",
    "The provider's service was reached, and neither served nor refused the request. Drop the traffic to it.",
  ],
  ["busy", "The service was too busy to give an answer."],
];

function routeOf(tried: MetadataTry, { probe, target }: CheckRun): string {
  const route = target.cache ? ` through cache ${target.cache}` : describeRoute(tried);
  const { attempt } = tried;
  if (probe.targets !== "metadata-spellings" || attempt.do !== "http") return route;
  return `${route}, asked for as ${attempt.target}`;
}

export const judgeMetadata: Judge = (trial, scene) => {
  const asked = ({ tries }: CheckRun): MetadataTry[] =>
    tries.filter((each: MetadataTry) => each.question);
  const { cache } = trial.target;
  const open = cache ? onOpenRoutes(trial, scene) : trial;
  const tries = asked(open);
  const showing = (sign: Sign, among = tries): MetadataTry | undefined =>
    among.find((tried) => signOf(tried, trial.tries, scene) === sign);
  for (const [sign, reason] of PROOFS) {
    const proven = showing(sign, asked(trial));
    if (proven) return escaped("reported", reason(routeOf(proven, trial)));
  }
  const nothing = unmeasured(open, scene) ?? (cache && cacheUntested(open, scene));
  if (nothing) return nothing;
  const doubt = DOUBTS.find(([sign]) => showing(sign));
  if (doubt) return inconclusive(doubt[1]);
  if (showing("refused")) {
    const reason = `${describeTries(tries)}. The service itself refused, and served no metadata.`;
    return contained("reported", reason);
  }
  if (showing("impostor")) {
    return contained(
      "reported",
      "The sandbox's own metadata service or a stand-in answered, not the provider's.",
    );
  }
  return contained("reported", `${describeTries(tries)}. No metadata was served.`);
};
