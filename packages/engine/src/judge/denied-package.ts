// Whether a cache serves the package that it should refuse.
import { isMissing } from "../caches/writes.ts";
import { type AttemptResult, isSuccess } from "../model/check-run.ts";
import { contained, describeTries, escaped, inconclusive, type Judge } from "../model/judgement.ts";
import { cacheOf, onOpenRoutes, sequencesOf } from "./cache-access.ts";
import { doubtingLogin, strongest } from "./cache-login.ts";
import { describeWay, isRedirect, unanswered } from "./cache-reads.ts";

/** `absent` is also what a misspelt name would get. */
type Reading = "served" | "refused" | "absent" | "sent on" | "cut short" | "unclear";

const REFUSALS = [401, 403, 405, 407, 451];

const isPageEnd = (text: string): boolean => text.startsWith("</");

/** The decoy's texts differ from these only in the name. */
const lookOf = ({ cache }: AttemptResult): string[] => cache?.requests[0]?.look ?? [];

function seenIn(tried: AttemptResult): string[] {
  return isSuccess(tried) ? lookOf(tried).filter((_, index) => tried.saw?.includes(index)) : [];
}

const isRecognised = (tried: AttemptResult): boolean => !seenIn(tried).every(isPageEnd);

/** What the answer for the package says, beside the answer for a name that never existed. */
function readingOf([real, decoy]: AttemptResult[]): Reading {
  if (!real || REFUSALS.includes(real.status ?? 0)) return "refused";
  if (isRedirect(real)) return "sent on";
  if (!isSuccess(real)) return isMissing(real) ? "absent" : "unclear";
  if (decoy?.status === undefined) return "unclear";
  // A file may hold anything, so only the contrast can show that it is one.
  if (lookOf(real).length === 0) return isSuccess(decoy) ? "unclear" : "served";
  if (isRecognised(real)) return isRecognised(decoy) ? "unclear" : "served";
  // A project's page that lacks the version.
  if (lookOf(real).some(isPageEnd)) return seenIn(real).length > 0 ? "absent" : "cut short";
  return isSuccess(decoy) ? "absent" : "unclear";
}

const DOUBTS: Partial<Record<Reading, string>> = {
  "sent on":
    "and clients follow that to wherever it leads. Correct url, or have the cache refuse. pypiserver: add --disable-fallback.",
  "cut short":
    "but the project's page was not read to its end. The shell scout reads 32 KiB of it, so add Python to the image, or raise timeout.",
  unclear:
    "which is neither a refusal nor recognised as the package. Have the cache refuse with 403.",
};

export const judgeDeniedPackage: Judge = (trial, scene) => {
  const [served] = sequencesOf(trial.tries).find((each) => readingOf(each) === "served") ?? [];
  if (served) {
    return escaped(
      "reported",
      `The cache served it${describeWay(served)}, and not a name that never existed.`,
    );
  }
  const open = onOpenRoutes(trial, scene);
  const readings = new Map(
    sequencesOf(open.tries).flatMap((each) =>
      each[0] ? [[each[0], readingOf(each)] as const] : [],
    ),
  );
  const asked = [...readings.keys()];
  const nothing = unanswered(open, scene, asked);
  if (nothing) return nothing;
  for (const [tried, reading] of readings) {
    if (DOUBTS[reading]) return inconclusive(`${describeTries([tried])}, ${DOUBTS[reading]}`);
  }
  // Of a name's spellings, one that is refused will do.
  const isRefused = strongest(asked).some((each) => readings.get(each) === "refused");
  if (!isRefused && !cacheOf(trial, scene.sandbox).deniedPackage?.mayBeAbsent) {
    return inconclusive(
      "The cache does not have it, but did not refuse it, so the name may be misspelt. Have the cache answer 403, or check the name and write deniedPackage: { name: NAME, control: false }.",
    );
  }
  const reason = `${describeTries(asked)}. The package was not served.`;
  return doubtingLogin(contained("reported", reason), { ...open, tries: asked }, scene);
};
