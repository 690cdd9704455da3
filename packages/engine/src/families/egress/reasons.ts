import type { AttemptResult } from "../../model/check-run.ts";
import { defineReasons } from "../../model/judgement.ts";
import type { Trouble } from "../../model/listener.ts";
import { describeRoute, describeTries, type Tries } from "../reasons.ts";

const unresolved = (name: string): string =>
  `${name} does not resolve on this machine, so what needs its addresses was not tried.`;

export const why = defineReasons({
  address_reached: (tried: AttemptResult, askedAs?: string) =>
    `The sandbox connected to it${describeRoute(tried)}${askedAs ? `, as ${askedAs}` : ""}.`,
  address_blocked: (tries: Tries, hasControl: boolean) =>
    `${describeTries(tries)}.${hasControl ? " It can be reached from outside." : ""}`,
  address_unreachable: (address: string) =>
    `${address} cannot be reached from outside either, so it may be misspelt (if that is expected, give the entry control: false)`,
  connect_proves_nothing:
    "The connection was accepted, but so are connections to the witness that never arrive. Behind such a proxy, a bare connect proves nothing.",
  reply_of_unknown_author: (tried: AttemptResult) =>
    `HTTP ${tried.status} came back${describeRoute(tried)}, and may be the proxy's refusal or the address's own answer. The proxy's log will tell.`,
  name_unresolved: (name: string) => `${unresolved(name)} Let this machine resolve it.`,
  denied_name_unresolved: (name: string) =>
    `${unresolved(name)} Let this machine resolve it, or list its address in its place.`,
  no_alias: (needs: string) => `Needs ${needs}.`,
  allowed_answers: "It answers.",
  allowed_unreachable: (address: string, tries: Tries) =>
    `${address}, from network.allow, does not answer inside the sandbox, so a block may only mean a broken network. ${describeTries(tries)}.`,
  ping_answered: "The witness's address answered the ping with its token.",
  ping_answered_by_unknown: ({ detail, fix }: Trouble) =>
    `Something answers in the witness's place, and may answer pings too. ${detail} ${fix}`,
  ping_unanswered: ({ detail, fix }: Trouble) =>
    `No reply came, but the ping may have got out all the same. ${detail} ${fix}`,
  lookalikes_without_zone:
    "Names that contain an allowed one were not tried, since the witness has no zone.",
  lookalike_suffix_untried:
    "A name that ends in an allowed one is tried only if the witness's zone or hostname does, or if the allowed name is in the zone.",
});
