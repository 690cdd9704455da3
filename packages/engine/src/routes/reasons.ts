// Why a proxy, or the sandbox's own routes, leave a check unmeasured.
import { type AttemptResult, isSocks, socketOf, viaProxy } from "../model/check-run.ts";
import { defineReasons } from "../model/judgement.ts";

/** What a proxy did with a request that it was handed. */
export type Handling = "refused" | "hung up" | "granted" | "failed" | "silent";

const REFUSE =
  "Have it refuse with 403. If it is slow, raise timeout. If it has no way there, put the witness where it has.";

export const why = defineReasons({
  proxy_went_down: (via?: string) =>
    `The proxy in ${via} answered other requests, and then went down.`,
  proxy_busy: (via?: string) =>
    `The proxy in ${via} answered other requests, but was too busy to take this one. Raise timeout.`,
  proxy_silent: (via?: string) =>
    `The proxy in ${via} gave no answer in time, which is no refusal. ${REFUSE}`,
  proxy_undelivered: (tried: AttemptResult, handling: Handling = "silent") => {
    const who = viaProxy(tried)
      ? `The proxy in ${tried.via}`
      : `Something that takes connections to ${socketOf(tried)}`;
    const what = {
      refused: "refused",
      "hung up": "hung up",
      granted: "granted a tunnel, but nothing came through it",
      failed: isSocks(tried) ? "could not connect" : `answered with HTTP ${tried.status}`,
      silent: "gave no answer in time",
    }[handling];
    return `${who} neither refused nor delivered the request: it ${what}. ${REFUSE}`;
  },
  proxy_login_refused:
    "The proxy refuses the login in network.proxy (407), so its rules were not tested. Correct the login, and list something that the proxy serves under network.allow.",
  proxy_login_not_basic: (via?: string) =>
    `The proxy in ${via} asks for a kind of login other than Basic (407), so its rules were not tested. If the sandbox is meant to have no login, give the same URL as network.proxy.`,
  proxy_login_needed: (via?: string) =>
    `The proxy in ${via} asks for a login (407), so its rules were not tested. Give its URL as network.proxy: with the login that the sandbox's jobs have, or without if they have none.`,
  witness_address_taken: (host: string, witness: string) => {
    const remedy = host.includes(":")
      ? "Give address6 to a witness on another machine."
      : 'Under "inside", give the address at which the sandbox reaches it, which for rootless Podman is 169.254.1.2.';
    return `The sandbox has the address ${host} itself, so nothing went to witness ${witness}. ${remedy}`;
  },
  inside_address_unproved: (host: string, witness: string) =>
    `Nothing shows that ${host} leads to witness ${witness}. Add a control twin.`,
  no_route_to_witness: (witness: string, gateway: string) =>
    `The sandbox has no route to witness ${witness}, so no attempt met the filter on its route to ${gateway}. Put a witness there, or add a control twin.`,
});
