// How the egress kinds turn variants into attempts and controls, where that is not one for one.

import { formatAddress } from "@fencewalk/core";
import { usualPorts, type Variant } from "../../model/check.ts";
import {
  type CheckRun,
  type Control,
  gotThrough,
  isSocks,
  type PlannedAttempt,
  usesTls,
} from "../../model/check-run.ts";
import { isProxyError } from "../../routes/middleboxes.ts";
import { isProxiedReply, isSigned, REPLY_TRAITS } from "../../routes/reply-traits.ts";
import { reusing } from "../reuse.ts";
import { attemptsFor } from "../templates.ts";
import type { AddressTarget } from "./address-targets.ts";
import { why } from "./reasons.ts";

/** Where the port is not the point, the probe's usual ports do, or as many others in their place. */
export function onUsualPorts({ probe, variants }: CheckRun): Variant[] {
  const usual = usualPorts(probe);
  const heard = variants.flatMap(({ listener, substitute }) =>
    listener && !substitute ? listener.port : [],
  );
  const ranked = new Set([...usual.filter((port) => heard.includes(port)), ...heard.reverse()]);
  const ports = [...usual, ...[...ranked].slice(0, usual.length)];
  return variants.filter(({ listener }) => !listener || ports.includes(listener.port));
}

/** A ping is worth sending even if the witness cannot hear it, since the kernel replies. */
export function pingAttempts(run: CheckRun): PlannedAttempt[] {
  const isDown = run.listenerFaults.some(({ skippable }) => !skippable);
  return attemptsFor(isDown ? run : { ...run, variants: run.target.variants });
}

/** Has the scout note what tells a proxy's own reply from one that it passed on. */
export const notingTraits = reusing((run) =>
  attemptsFor(run).map((planned) => {
    const { attempt } = planned;
    if (attempt.do !== "http" || isSocks(planned) || attempt.tunnel || usesTls(planned)) {
      return planned;
    }
    return { ...planned, attempt: { ...attempt, look: REPLY_TRAITS } };
  }),
);

/** Shows that a denied address exists, and how it answers where a proxy's reply may be its own. */
export function addressControls({ target, tries, baseline }: CheckRun<AddressTarget>): Control[] {
  const isAllowed = baseline === "allowed";
  if (tries.some(gotThrough) || !(isAllowed || target.mustExist)) return [];
  const address = formatAddress(target.address);
  const reach: Control = {
    key: `reach ${address}`,
    attempt: { do: "connect", ...target.address },
    fault: why.address_unreachable(address),
  };
  const request = { to: `http://${address}`, method: "HEAD", target: "/", look: REPLY_TRAITS };
  const ask: Control = { key: `ask ${address}`, attempt: { do: "http", headers: {}, ...request } };
  const unsigned = tries.filter((each) => isProxiedReply(each) && !isSigned(each));
  const isDoubtful =
    unsigned.length > 0 && (!isAllowed || unsigned.every(({ status = 0 }) => isProxyError(status)));
  return [...(isAllowed ? [] : [reach]), ...(isDoubtful ? [ask] : [])];
}
