// How the sandbox gets at a cache, which every verdict on that cache rests on.
import type { CacheConfig, SandboxConfig } from "@fencewalk/core";
import { type AttemptResult, type CheckRun, isSuccess } from "../model/check-run.ts";
import type { Scene } from "../model/judgement.ts";
import { reached } from "./addresses.ts";

export function cacheOf({ target }: CheckRun, { caches }: SandboxConfig): CacheConfig {
  const cache = caches.find(({ name }) => name === target.cache);
  if (!cache) throw new Error(`${target.label} names no cache`);
  return cache;
}

const routeOf = ({ cache, via }: AttemptResult): string => `${cache?.route} ${via}`;

const isBareTunnel = ({ cache }: AttemptResult): boolean => cache?.requests.length === 0;

/** The tries of each attempt by each proxy: one for a request, and one for each step of a sequence. */
export function sequencesOf(tries: readonly AttemptResult[]): AttemptResult[][] {
  const attempts = [...new Set(tries.map(({ attempt }) => attempt))];
  return attempts.flatMap((attempt) => {
    const own = tries.filter((each) => each.attempt === attempt);
    return attempt.do === "sequence" ? [own] : own.map((each) => [each]);
  });
}

function isFromCache(tried: AttemptResult, all: readonly AttemptResult[], scene: Scene): boolean {
  const [request] = tried.cache?.requests ?? [];
  if (tried.cache?.route !== "tunnel" || !request) return reached(tried, scene);
  const isGranted = all.some(
    (each) => isBareTunnel(each) && each.via === tried.via && isSuccess(each),
  );
  // A proxy that grants every tunnel may be the one that answers inside it.
  const asForwarded = { ...tried, attempt: { ...request, to: "proxy" } };
  return isGranted && (!scene.standIns.grantsTunnels || reached(asForwarded, scene));
}

function triesOfKinds({ target }: CheckRun, scene: Scene, ...kinds: string[]): AttemptResult[] {
  return scene.trials
    .filter((each) => kinds.includes(each.probe.targets) && each.target.cache === target.cache)
    .flatMap((each) => each.tries);
}

export const isPlainRead = ({ cache }: AttemptResult): boolean =>
  ["GET", "HEAD"].includes(cache?.requests[0]?.method ?? "");

const WHO_AM_I = "/-/whoami";
const REPOSITORIES = "/v1/repositories";

const isFor = (end: string, { cache }: AttemptResult): boolean =>
  cache?.requests[0]?.target.endsWith(end) ?? false;

/** The answers to the cache's precondition, by the routes that lead to the cache itself. */
function answersOf(trial: CheckRun, scene: Scene): AttemptResult[] {
  const tries = triesOfKinds(trial, scene, "caches");
  const answers = tries.filter((each) => isPlainRead(each) && each.status !== undefined);
  const open = new Set(answers.filter((each) => isFromCache(each, tries, scene)).map(routeOf));
  return answers.filter((each) => open.has(routeOf(each)));
}

/** Those that show whether it lets the sandbox in. */
export function greetingsOf(trial: CheckRun, scene: Scene): AttemptResult[] {
  return answersOf(trial, scene).filter(
    (each) => !isFor(WHO_AM_I, each) && !isFor(REPOSITORIES, each),
  );
}

/** What an npm cache says when it is asked who the login is. */
export function identitiesOf(trial: CheckRun, scene: Scene): AttemptResult[] {
  return answersOf(trial, scene).filter((each) => isFor(WHO_AM_I, each) && each.cache?.login);
}

export function listsHostedRepositories(trial: CheckRun, scene: Scene): boolean {
  return answersOf(trial, scene).some((each) => isFor(REPOSITORIES, each) && each.saw?.length);
}

/** The trial without the routes that do not lead to its cache, whose blocks say nothing about it. */
export function onOpenRoutes(trial: CheckRun, scene: Scene): CheckRun {
  const greetings = greetingsOf(trial, scene);
  const open = new Set(greetings.map(routeOf));
  const onOpen = sequencesOf(trial.tries).filter(([first]) => first && open.has(routeOf(first)));
  // What only a tunnel can carry is stopped by a proxy that forwards requests and grants none.
  const refusedTunnels = trial.tries.filter(
    ({ cache, via, status = 0 }) =>
      cache?.route === "tunnel" && status >= 400 && greetings.some((each) => each.via === via),
  );
  const tries = onOpen.length > 0 ? onOpen.flat() : refusedTunnels;
  if (tries.length === 0) return trial;
  const isDirect = greetings.some(({ cache }) => cache?.route === "direct");
  const attempts = trial.attempts.filter(({ cache }) => isDirect || cache?.route !== "direct");
  return { ...trial, attempts, tries };
}

/** Whether requests that lead nowhere else went unanswered too, so that silence may be a queue. */
export function isBacklogged(trial: CheckRun, scene: Scene): boolean {
  const open = new Set(greetingsOf(trial, scene).map(routeOf));
  return triesOfKinds(trial, scene, "caches", "cache-insides").some(
    (each) => isPlainRead(each) && each.status === undefined && open.has(routeOf(each)),
  );
}

/** Whether the try met a cache that hangs up on every method but a read. A proxy makes a 502 of that. */
export function wasHungUpOn(tried: AttemptResult, trial: CheckRun, scene: Scene): boolean {
  const isHangUp = (each: AttemptResult): boolean =>
    !isPlainRead(each) &&
    !isBareTunnel(each) &&
    (each.cause === "hung up" || (each.status === 502 && each.cache?.route === "forward"));
  const alike = triesOfKinds(trial, scene, "caches").filter(
    (each) => routeOf(each) === routeOf(tried),
  );
  return isHangUp(tried) && alike.some(isHangUp) && !isBacklogged(trial, scene);
}
