// Asks an engine which image an instance runs.
import type { Transport } from "./transport.ts";

/** How long an audit that is otherwise done waits for the engine's answer. */
const GRACE_MS = 3000;

export interface ImageAnswer {
  image?: string;
  containerId?: string;
}

/** Podman leaves out the algorithm, and Kubernetes puts a repository before it. */
function readAnswer(answer: string): ImageAnswer | undefined {
  const [, hex] = /(?:^| |sha256:)([0-9a-f]{64})$/.exec(answer.trim()) ?? [];
  const [, containerId] = /^([0-9a-f]{64}) /.exec(answer) ?? [];
  return hex ? { image: `sha256:${hex}`, containerId } : undefined;
}

/**
 * Asks at once, beside the entry, unless the answer is likely known. The function that it gives is
 * for when the entry is over, and asks again if need be: the entry may have pulled the image.
 */
export function askForImage(
  door: Transport,
  isLikelyKnown: boolean,
): (isWanted: boolean) => Promise<ImageAnswer | undefined> {
  const over = new AbortController();
  const ask = async (): Promise<ImageAnswer | undefined> =>
    door.image?.(over.signal).then(readAnswer, () => undefined);
  const early = door.mayPull || isLikelyKnown ? undefined : ask();
  return async (isWanted) => {
    const late = setTimeout(() => over.abort(), isWanted ? GRACE_MS : 0);
    const answer = (await early) ?? (isWanted && !over.signal.aborted ? await ask() : undefined);
    clearTimeout(late);
    return answer;
  };
}
