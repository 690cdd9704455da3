import { requestOnce } from "@fencewalk/alerts";
import { errorCode } from "@fencewalk/core";
import { alertProblem } from "./alert-problems.ts";
import type { Service } from "./service.ts";

const BEAT_MS = 30_000;

/** Gives what went wrong, in words that never hold the URL. */
async function call(url: string, signal: AbortSignal): Promise<string | undefined> {
  const describe = (error: Error): string => /^\w+$/.exec(errorCode(error))?.[0] ?? "no answer";
  const answer = await requestOnce(new URL(url), { signal }, describe);
  if (typeof answer === "string") return answer;
  const { statusCode = 0 } = answer;
  return statusCode >= 200 && statusCode < 300 ? undefined : `HTTP ${statusCode}`;
}

/** Makes the chore that calls the heartbeat URL while all is well. It does not wait for the answer. */
export function heartbeat(stop: AbortSignal): (service: Service) => Promise<void> {
  let last: { url: string; at: number } | undefined;
  let ailingLooks = 0;
  return async ({ config, store, clock, log }) => {
    const url = config.service.heartbeat;
    if (!url || (last?.url === url && performance.now() - last.at < BEAT_MS)) return;
    const ailment =
      (await store.findAilment(clock.now())) ??
      (await store.listDestinations(config.sandboxIndex.routes))
        .map((destination) => alertProblem(destination, clock.now()))
        .find(Boolean);
    ailingLooks = ailment ? ailingLooks + 1 : 0;
    // At the first look, a worker that has just started may not have reported yet.
    if (ailingLooks === 2) log.warn({ cause: ailment }, "withheld the heartbeat");
    if (ailment) return;
    last = { url, at: performance.now() };
    void call(url, stop)
      .catch(() => "the URL cannot be called")
      .then((cause) => cause && !stop.aborted && log.warn({ cause }, "the heartbeat failed"));
  };
}
