// Anyone on a machine can read a process's arguments, so orders that travel there hold no login.
import type { Attempt, Orders, Reply, Try } from "@fencewalk/scout";
import { requestsOf } from "../model/touches.ts";

type HoldsLogin = (text: string) => boolean;

const WITHHELD: Try = {
  state: "failed",
  cause:
    "it needs a login, which the process list would show under delivery: argv. Have the driver pass standard input on to its last argument, sh",
};

function carriesLogin(attempt: Attempt, holdsLogin: HoldsLogin): boolean {
  return requestsOf(attempt).some(({ to, target, headers, body = "", tunnel = "" }) =>
    [to, target, ...Object.values(headers), body, tunnel].some(holdsLogin),
  );
}

export interface PublicOrders {
  orders: Orders;
  /** Makes the reply to these one to the whole orders, in which what was left out has failed. */
  complete(reply: Reply): Reply;
}

/** The orders without all that has a login, or nothing if they have none. */
export function withoutLogins(whole: Orders, holdsLogin: HoldsLogin): PublicOrders | undefined {
  // Without its login the proxy would refuse everything, which could pass for a wall.
  const dropsProxy = whole.proxy?.includes("@") ?? false;
  const isWithheld = whole.attempts.map((attempt) => carriesLogin(attempt, holdsLogin));
  if (!dropsProxy && !isWithheld.includes(true)) return undefined;
  const proxyKind = whole.proxy?.startsWith("socks") ? "socks" : "proxy";
  const missesProxy = (attempt: Attempt): boolean =>
    dropsProxy && requestsOf(attempt)[0]?.to === proxyKind;
  return {
    orders: {
      ...whole,
      attempts: whole.attempts.filter((_, index) => !isWithheld[index]),
      proxy: dropsProxy ? undefined : whole.proxy,
    },
    complete: (reply) => {
      const made = [...reply.reports];
      const reports = whole.attempts.map((attempt, index) => {
        if (isWithheld[index]) return [WITHHELD];
        const tries = made.shift() ?? [];
        return missesProxy(attempt) ? [...tries, { ...WITHHELD, via: "network.proxy" }] : tries;
      });
      return { ...reply, reports };
    },
  };
}
