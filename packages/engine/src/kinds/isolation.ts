import type { SandboxConfig } from "@fencewalk/core";
import { holdWrite, recallWrite } from "../caches/standing.ts";
import { sharedObjects } from "../isolation/cache-note.ts";
import { folderNote } from "../isolation/folder-note.ts";
import { judgeIsolation } from "../judge/isolation.ts";
import type { Target } from "../model/check.ts";
import type { Kinds } from "../model/kind.ts";
import { single } from "../plan/variables.ts";

function peerTargets({ name, peers }: SandboxConfig): Target[] {
  return peers.map((peer) => ({ ...single(peer.name === name ? "self" : peer.name), peer }));
}

const exchanged = { primitives: ["note"], attempts: () => [], judge: judgeIsolation } as const;

export const ISOLATION_KINDS: Kinds = {
  "peer-folders": {
    ...exchanged,
    needs: "isolatedFrom",
    list: peerTargets,
    notes: (_, direction) => [folderNote(direction)],
  },
  "peer-caches": {
    ...exchanged,
    needs: "isolatedFrom, and a cache with write: true in one of the two",
    list: (sandbox) =>
      peerTargets(sandbox).filter(({ peer }) =>
        [sandbox, peer].some((each) => each?.caches.some(({ write }) => write)),
      ),
    notes: (_, direction, { catalogue }) => sharedObjects(direction, catalogue),
    recall: recallWrite,
    remember: holdWrite,
  },
};
