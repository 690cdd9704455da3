// Five days of sandboxes that are audited once a day, while acceptances come and go in between.

import { adopt } from "./adopt.ts";
import { recorder } from "./recorder.ts";

export const HOUR_MS = 3_600_000;
const LAST_AUDIT_HOUR = 120;
const SILENT = { destinations: [], bodyOf: () => "" };

const between = (hour, from, to) => from <= hour && hour < to;
const leaks = (isOpen) => (isOpen ? "escaped" : "contained");

/** What each sandbox's checks are found to be. */
const VERDICTS = {
  api: (hour) => ({ a: leaks(hour >= 24), b: "contained" }),
  both: () => ({ a: "escaped", b: "escaped" }),
  config: () => ({ a: "escaped" }),
  fixed: (hour) => ({ a: leaks(hour === 24) }),
  known: (hour) => ({ a: leaks(hour < 72) }),
};

/** The states that each sandbox was in, with the hour at which each began. */
export const TRUTH = {
  api: "contained 0, escaped 24, accepted 30, escaped 54, accepted 78, escaped 100",
  both: "escaped 0, accepted 34, escaped 60",
  config: "escaped 0, accepted 6, escaped 54, accepted 102",
  fixed: "contained 0, escaped 24, open 48, contained 72",
  known: "accepted 0, contained 96",
};

/** `startMs` is a whole hour. `others` are the policies of sandboxes that take no part. */
export async function playAcceptanceStory(store, startMs, others = []) {
  const at = (hour) => new Date(startMs + hour * HOUR_MS);
  const lastMomentBefore = (hour) => new Date(at(hour) - 1);
  const risk = (target) => ({ probe: "egress.udp", target, reason: "Known." });
  const inConfig = (target, until = null) => [
    { ...risk(target), id: null, author: null, until, source: "config" },
  ];
  const accept = (sandbox, hour, until) => {
    const given = { ...risk("a"), sandbox, author: "ops", until: lastMomentBefore(until) };
    return store.addAcceptance(given, at(hour), SILENT);
  };
  const schedule = `0 ${at(0).getUTCHours()} * * *`;
  for (let hour = 0; hour <= LAST_AUDIT_HOUR; hour += 2) {
    const accepts = {
      both: hour >= 34 && inConfig("b", lastMomentBefore(60).toISOString()),
      config: (between(hour, 6, 54) || hour >= 102) && inConfig("a"),
      known: inConfig(null),
    };
    const policies = Object.keys(VERDICTS).map((name) => {
      return { name, schedule, policyHash: "v1", accept: accepts[name] || [] };
    });
    if ([0, 6, 34, 54, 102].includes(hour)) {
      await adopt(store, [...policies, ...others], at(hour), SILENT);
    }
    if (hour === 10) await accept("both", hour, 9999);
    if (hour === 30) await accept("api", hour, 9999);
    if (hour === 54) {
      const { items } = await store.listAcceptances({ limit: 1, sandbox: "api" }, at(hour));
      await store.revokeAcceptance(Number(items[0].id), at(hour), SILENT);
    }
    if (hour === 78) await accept("api", hour, 100);
    if ([60, 100].includes(hour)) await store.expireAcceptances(at(hour), SILENT);
    if (hour % 24 !== 0) continue;
    for (const [name, verdictsAt] of Object.entries(VERDICTS)) {
      await recorder(store).audited(name, at(hour), verdictsAt(hour));
    }
  }
}
