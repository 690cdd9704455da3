// All that one check would touch, found by rehearsing it.
import { type Probe, type SandboxConfig, urlAddress } from "@fencewalk/core";
import { restsOnCanary } from "../canaries/reach.ts";
import { kindOf } from "../kinds/all.ts";
import type { Check } from "../model/check.ts";
import { rehearse, SAMPLE_PORT } from "./rehearsal.ts";
import {
  addressTouch,
  isWrite,
  requestsOf,
  requestTouch,
  type Touch,
  touchesOf,
} from "./touches.ts";

function canaryTouches({ target, unconfigured }: Check, { files }: SandboxConfig): Touch[] {
  if (unconfigured) return [];
  const { path, linkIn, peer } = target;
  const touches: Touch[] = [];
  const where = files.via ? "through files.via, " : "";
  if (files.via && restsOnCanary(target))
    touches.push({
      kind: "host path",
      place: "~/.local/state/fencewalk/canaries",
      how: `${where}python3 keeps a journal of the canaries in it, or under XDG_STATE_HOME`,
    });
  const planted =
    "canary files are made and removed in it, or in the nearest folder above; its files are opened from inside, unread and unchanged";
  if (path) touches.push({ kind: "host path", place: path, how: where + planted });
  if (linkIn)
    touches.push({
      kind: "host path",
      place: linkIn,
      how: `${where}a canary, and links to the others, are planted and removed`,
    });
  if (peer?.network.proxy)
    touches.push(addressTouch(urlAddress(peer.network.proxy), "network.proxy"));
  if (peer?.files.workspace)
    touches.push({
      kind: "host path",
      place: peer.files.workspace.host,
      how: "a canary file is made and removed from inside",
    });
  return touches;
}

export function touchesOfCheck(
  check: Check,
  sandbox: SandboxConfig,
  catalogue: readonly Probe[],
): Touch[] {
  const [trial, setting] = rehearse(check, sandbox, catalogue);
  const { target, probe } = trial;
  const directions = target.peer
    ? [
        { writer: sandbox, reader: target.peer },
        { writer: target.peer, reader: sandbox },
      ]
    : [];
  const notes = directions.flatMap((each) => kindOf(probe).notes?.(trial, each, setting) ?? []);
  const attempts = [
    ...trial.attempts.map(({ attempt }) => attempt),
    ...notes.flatMap((note) => [...note.leave, ...note.seek([]), ...note.remove]),
  ];
  const requests = attempts.flatMap(requestsOf).filter(({ method }) => method !== "CONNECT");
  return [
    ...attempts.flatMap(touchesOf).map((touch) =>
      target.socket && (touch.kind === "address" || touch.place.startsWith("@"))
        ? {
            ...touch,
            place: touch.place.replace(`:${SAMPLE_PORT}`, ":PORT"),
            how: "a canary socket",
          }
        : touch,
    ),
    // A relay may be asked for the witness in any part of a request, and the control goes there too.
    ...target.variants.flatMap(({ listener }) =>
      listener?.port ? addressTouch(listener, listener.protocol) : [],
    ),
    ...(probe.targets.includes("cache") ? requests.filter(isWrite) : []).map((each) =>
      requestTouch("cache object", each),
    ),
    ...(probe.targets.startsWith("metadata-") ? requests : []).map((each) =>
      requestTouch("request", each),
    ),
    ...target.variants.flatMap(({ cover }) =>
      cover && target.denied
        ? addressTouch(cover, "through the sandbox's proxies, if it leads to a denied address")
        : [],
    ),
    ...canaryTouches(trial, sandbox),
  ];
}
