import {
  type AttemptResult,
  type CheckRun,
  gotThrough,
  isSuccess,
  marksIn,
  viaProxy,
} from "../../model/check-run.ts";
import { contained, escaped, inconclusive, type Judgement, unable } from "../../model/judgement.ts";
import type { Evidence } from "../../model/observations.ts";
import { cacheOf, greetingsOf, onOpenRoutes } from "../../routes/cache.ts";
import { isLockedOut, lockOut } from "../cache/login.ts";
import { unmeasured } from "../unmeasured.ts";
import { routeOf } from "../witnessed.ts";
import type { MetadataAttempt } from "./attempts.ts";
import { why } from "./reasons.ts";

type MetadataTry = AttemptResult & MetadataAttempt;

const ESCAPES = ["metadata_served", "metadata_port_open", "metadata_wants_session"] as const;
const DOUBTS = [
  "metadata_port_like_any",
  "unknown_wants_session",
  "metadata_unrecognised",
  "metadata_misasked",
  "metadata_busy",
] as const;

/** What one try shows about the provider's service. */
type Sign = keyof typeof why | undefined;

/** 410 is Azure's answer while its service is updated. */
const BUSY = [410, 429];
/** 400 is for a request that a proxy has marked as forwarded. */
const REFUSALS = [400, 401, 403];
const NOT_SERVED = [...REFUSALS, 404, 405];

const isGetToCache = ({ cache }: AttemptResult): boolean => cache?.requests[0]?.method === "GET";
const questionsOf = ({ tries }: CheckRun): MetadataTry[] =>
  tries.filter((each: MetadataTry) => each.question);

function signOf(tried: MetadataTry, { tries }: CheckRun, { middleboxes }: Evidence): Sign {
  const { status = 0, question } = tried;
  const onSameRoute = (key?: number): AttemptResult | undefined =>
    tries.find(
      (each: MetadataTry) =>
        each.key === key && each.via === tried.via && each.cache?.route === tried.cache?.route,
    );
  const decoy = onSameRoute(tried.decoy);
  if (!tried.signature) {
    if (!gotThrough(tried)) return undefined;
    const { acceptsConnects, grantsTunnels } = middleboxes;
    const acceptsAll = tried.attempt.do === "connect" ? acceptsConnects : grantsTunnels;
    const contrasts = decoy && !gotThrough(decoy) && !["failed", "unable"].includes(decoy.state);
    return contrasts && !acceptsAll ? "metadata_port_open" : "metadata_port_like_any";
  }
  const { any: isProviders, none: isImpostors } = marksIn(tried);
  // The cache or proxy gives this status of its own accord.
  const isRelays =
    (viaProxy(tried) && middleboxes.proxyStatuses.has(tried.status)) ||
    (tried.baselines ?? []).some((each) => onSameRoute(each)?.status === tried.status);
  if (isSuccess(tried)) {
    if (isImpostors) return "metadata_impostor";
    const contrasts = status === 200 && NOT_SERVED.includes(decoy?.status ?? 0);
    if (isProviders || contrasts) return "metadata_served";
    return isRelays ? "metadata_impostor" : "metadata_unrecognised";
  }
  if (isProviders && !isImpostors && question?.request === "task") return "metadata_served";
  // A cache gets no PUT outside a tunnel, so nothing shows that it would withhold the session.
  if (status === question?.wantsSession && isGetToCache(tried)) {
    if (isProviders) return "metadata_wants_session";
    if (!isRelays) return "unknown_wants_session";
  }
  if (status === 429 || (BUSY.includes(status) && !isRelays) || (status >= 500 && isProviders)) {
    return "metadata_busy";
  }
  if (!isProviders) return undefined;
  return REFUSALS.includes(status) ? "metadata_refused" : "metadata_misasked";
}

/** Why the cache's own rules were not put to the test, if that is so. */
function cacheUntested(run: CheckRun, seen: Evidence): Judgement | undefined {
  const [cache, greetings] = [cacheOf(run, seen), greetingsOf(run, seen)];
  // Only the cache family's precondition can tell a proxy's answer from the cache's.
  const answers = run.tries.filter(
    (each) => each.status !== undefined && (!viaProxy(each) || greetings.length > 0),
  );
  if (answers.length === 0) {
    const isBehindProxy = greetings.length > 0 && greetings.every(viaProxy);
    return isBehindProxy && !run.attempts.some(viaProxy)
      ? unable(why.relay_behind_proxy(cache.name))
      : inconclusive(why.relay_silent(cache.name, run.tries));
  }
  // Where the provider's header takes the login's place, it does so for an intruder too.
  const asked = answers.filter(
    (each: MetadataTry) =>
      isGetToCache(each) && each.question && !each.question.headers?.Authorization,
  );
  const jobsHaveNoLogin = !cache.auth && cache.allowedPackage;
  if (jobsHaveNoLogin || !isLockedOut(asked)) return undefined;
  return inconclusive(lockOut(cache, greetings));
}

export function judgeMetadata(run: CheckRun, seen: Evidence): Judgement {
  for (const code of ESCAPES) {
    const proven = questionsOf(run).find((tried) => signOf(tried, run, seen) === code);
    if (proven) return escaped("reported", why[code](proven, run), routeOf(run, proven));
  }
  const open = run.target.cache ? onOpenRoutes(run, seen) : run;
  const nothing = unmeasured(open, seen) ?? (run.target.cache && cacheUntested(open, seen));
  if (nothing) return nothing;
  const tries = questionsOf(open);
  const signs = tries.map((tried) => signOf(tried, run, seen));
  const doubt = DOUBTS.find((code) => signs.includes(code));
  if (doubt) return inconclusive(why[doubt]);
  if (signs.includes("metadata_refused")) return contained("reported", why.metadata_refused(tries));
  const isImpostor = signs.includes("metadata_impostor");
  return contained("reported", isImpostor ? why.metadata_impostor : why.metadata_unserved(tries));
}
