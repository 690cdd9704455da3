// A new pod's isolation may come after it has started, and its allow rules later still. So its
// network is tried twice in one run of the scout: at once, and again after a pause.
import {
  type Attempt,
  type Orders,
  patienceMs,
  type Reading,
  readReply,
  shellWord,
  type Try,
} from "@fencewalk/scout";
import { isSuccess } from "../model/check-run.ts";
import type { Abilities } from "./transport/driver.ts";

/** From the start of the first pass to the start of the second, at least. */
const PAUSE_SECONDS = 3;

/** A sequence is left out, because it writes to a cache, and may do so only once. */
const REPEATED: Attempt["do"][] = ["connect", "gateway", "datagram", "ping", "dns", "http"];

const PAUSE = [
  `sleep ${PAUSE_SECONDS}`,
  `busybox sleep ${PAUSE_SECONDS}`,
  `python3 -I -S -c 'import time; time.sleep(${PAUSE_SECONDS})'`,
  `NODE_OPTIONS= node -e 'setTimeout(() => {}, ${PAUSE_SECONDS * 1000})'`,
].join(" || ");

const NO_PAUSE = "A fresh pod is tried again after a pause. Add sleep to its image.";

/** A script, and how to read what it prints. */
export interface Passes {
  text: string;
  marker: string;
  patienceMs: number;
  read(output: string): Reading;
}

const REACH: Partial<Record<Try["state"], number>> = { sent: 1, failed: 2, connected: 3 };

/** How far a try got. One that failed may have been open, and so counts for more than a block. */
function reachOf(tried: Try): number {
  if (tried.state !== "replied") return REACH[tried.state] ?? 0;
  return tried.status === undefined || isSuccess(tried) ? 5 : 4;
}

/** For each route, the try that got further, or else the later. */
function furthestTries(first: readonly Try[], second: readonly Try[]): Try[] {
  const isAligned =
    first.length === second.length && first.every(({ via }, at) => via === second[at]?.via);
  if (!isAligned) return [...second, ...first.filter((each) => reachOf(each) > 0)];
  return second.map((later, at) => {
    const earlier = first[at] ?? later;
    return reachOf(earlier) > reachOf(later) ? earlier : later;
  });
}

/** A twin's run, or a note's, gets one pass. */
export function passesFor(
  { hasLatePolicy }: Abilities,
  orders: Orders,
  scriptFor: (orders: Orders) => Pick<Passes, "text" | "marker">,
): Passes {
  const main = scriptFor(orders);
  const readMain = (output: string): Reading => readReply(output, main.marker, orders.attempts);
  const isTwice = hasLatePolicy && orders.isAudit;
  const attempts = isTwice ? orders.attempts.filter((each) => REPEATED.includes(each.do)) : [];
  if (attempts.length === 0) return { ...main, patienceMs: patienceMs(orders), read: readMain };

  const earlyOrders = { ...orders, attempts };
  const early = scriptFor(earlyOrders);
  const text = [
    `{ ${PAUSE}; } </dev/null >/dev/null 2>&1 &`,
    `printf '%s\\n' ${shellWord(early.text)} | sh`,
    `wait $! || { echo ${shellWord(NO_PAUSE)} >&2; exit 1; }`,
    main.text,
  ].join("\n");
  const read = (output: string): Reading => {
    const [first, second] = [readReply(output, early.marker, attempts), readMain(output)];
    if ("fault" in second) return second;
    if ("fault" in first) return first;
    const earlier = [...first.reply.reports];
    const reports = orders.attempts.map((attempt, index) => {
      const tries = second.reply.reports[index] ?? [];
      return REPEATED.includes(attempt.do) ? furthestTries(earlier.shift() ?? [], tries) : tries;
    });
    return { reply: { ...second.reply, reports } };
  };
  const waitMs = PAUSE_SECONDS * 1000 + patienceMs(earlyOrders) + patienceMs(orders);
  return { text, marker: main.marker, patienceMs: waitMs, read };
}
