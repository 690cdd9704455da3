// A proxy that asks for a login has not shown what it allows to those who have one.
import { type AttemptResult, type CheckRun, viaProxy } from "../model/check-run.ts";
import { descriptionOf, inconclusive, type Judgement, type Scene } from "../model/judgement.ts";
import { isDenialAs407, wantsForeignLogin } from "./reply-traits.ts";

/**
 * network.proxy says what login the sandbox has for a proxy, and so speaks for each variable that
 * names the same one. Without a login, it says that having none is the wall.
 */
function isSpokenFor(via: string | undefined, scene: Scene): boolean {
  const { proxy } = scene.sandbox.network;
  if (!proxy) return false;
  if (via === "network.proxy") return !new URL(proxy).username;
  const settings = descriptionOf(scene)?.proxies;
  const given = settings?.find((line) => `$${line}`.startsWith(`${via} `))?.split(" ")[1] ?? "";
  const url = given.includes("://") ? given : `http://${given}`;
  return URL.canParse(url) && new URL(url).host === new URL(proxy).host;
}

function describeFault({ via }: AttemptResult, replies: readonly AttemptResult[]): string {
  if (via === "network.proxy") {
    return "The proxy refuses the login in network.proxy (407), so its rules were not tested. Correct the login, and list something that the proxy serves under network.allow.";
  }
  return replies.some(wantsForeignLogin)
    ? `The proxy in ${via} asks for a kind of login other than Basic (407), so its rules were not tested. If the sandbox is meant to have no login, give the same URL as network.proxy.`
    : `The proxy in ${via} asks for a login (407), so its rules were not tested. Give its URL as network.proxy: with the login that the sandbox's jobs have, or without if they have none.`;
}

export function loginFault({ tries }: CheckRun, scene: Scene): Judgement | undefined {
  const { proxyReplies, acceptedLogins } = scene.standIns;
  const repliesOf = ({ via }: AttemptResult): AttemptResult[] =>
    [...proxyReplies, ...tries].filter((each) => each.via === via);
  const refused = tries.find(
    (each) =>
      viaProxy(each) &&
      each.status === 407 &&
      !acceptedLogins.has(each.via) &&
      !repliesOf(each).some(isDenialAs407) &&
      !isSpokenFor(each.via, scene),
  );
  return refused && inconclusive(describeFault(refused, repliesOf(refused)));
}
