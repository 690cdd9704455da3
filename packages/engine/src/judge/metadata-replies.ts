import type { Attempt } from "@fencewalk/scout";
import { type AttemptResult, gotThrough, isSuccess, viaProxy } from "../model/check-run.ts";
import type { Scene } from "../model/judgement.ts";
import type { MetadataAttempt } from "../plan/metadata-attempts.ts";
import { marksIn } from "./reply-traits.ts";

export type MetadataTry = AttemptResult & MetadataAttempt;

/** What one try shows about the provider's service. */
export type Sign =
  | "served"
  | "accepted"
  | "accepted-like-any"
  | "session-untried"
  | "session-untried-by-unknown"
  | "unrecognised"
  | "busy"
  | "refused"
  | "misasked"
  | "impostor"
  | "nothing";

/** 410 is Azure's answer while its service is updated. */
const BUSY = [410, 429];
/** 400 is for a request that a proxy has marked as forwarded. */
const REFUSALS = [400, 401, 403];
const NOT_SERVED = [...REFUSALS, 404, 405];

export function isGetToCache({ cache }: AttemptResult): boolean {
  return cache?.requests[0]?.method === "GET";
}

/** `twinOf` gives the try of another attempt that took the same route. */
type TwinOf = (attempt: Attempt | undefined) => AttemptResult | undefined;

function signOfConnect(tried: MetadataTry, twinOf: TwinOf, { standIns }: Scene): Sign {
  if (!gotThrough(tried)) return "nothing";
  const decoy = twinOf(tried.decoy);
  const standIn =
    tried.attempt.do === "connect" ? standIns.acceptsConnects : standIns.grantsTunnels;
  const contrasts = decoy && !gotThrough(decoy) && !["failed", "unable"].includes(decoy.state);
  return contrasts && !standIn ? "accepted" : "accepted-like-any";
}

/** Whether the cache or proxy gives this status of its own accord. */
function isRelaysOwn(tried: MetadataTry, twinOf: TwinOf, { standIns }: Scene): boolean {
  if (viaProxy(tried) && standIns.proxyStatuses.has(tried.status)) return true;
  return (tried.baselines ?? []).some((each) => twinOf(each)?.status === tried.status);
}

function signOfSuccess(tried: MetadataTry, twinOf: TwinOf, scene: Scene): Sign {
  const { any: provider, none: impostor } = marksIn(tried);
  if (impostor) return "impostor";
  if (provider) return "served";
  if (tried.status === 200 && NOT_SERVED.includes(twinOf(tried.decoy)?.status ?? 0))
    return "served";
  return isRelaysOwn(tried, twinOf, scene) ? "impostor" : "unrecognised";
}

function signOfRefusal(tried: MetadataTry, twinOf: TwinOf, scene: Scene): Sign {
  const { status = 0, question } = tried;
  const { any: provider, none: impostor } = marksIn(tried);
  if (provider && !impostor && question?.request === "task") return "served";
  const own = isRelaysOwn(tried, twinOf, scene);
  // A cache gets no PUT outside a tunnel, so nothing shows that it would withhold the session.
  if (status === question?.wantsSession && isGetToCache(tried)) {
    if (provider) return "session-untried";
    if (!own) return "session-untried-by-unknown";
  }
  if (status === 429 || (BUSY.includes(status) && !own) || (status >= 500 && provider))
    return "busy";
  if (!provider) return "nothing";
  return REFUSALS.includes(status) ? "refused" : "misasked";
}

export function signOf(tried: MetadataTry, all: readonly AttemptResult[], scene: Scene): Sign {
  const twinOf: TwinOf = (attempt) =>
    all.find((each) => each.attempt === attempt && each.via === tried.via);
  if (!tried.signature) return signOfConnect(tried, twinOf, scene);
  return (isSuccess(tried) ? signOfSuccess : signOfRefusal)(tried, twinOf, scene);
}
