import { randomUUID } from "node:crypto";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { useStorages } from "../../../../lab/tests/storages.ts";

const KINDS = await useStorages();
const at = (second) => new Date(Date.UTC(2030, 0, 1, 0, 0, second));

test("a silent process is listed until it is replaced, and not again when its successor stops", async () => {
  const { store } = await lab.kept(KINDS.server());
  // As in a container that restarts, the host and the pid repeat.
  const run = async (from, until) => {
    const id = randomUUID();
    await store.noteProcess({
      ...{ id, role: "api", host: "box", pid: 1, version: "0", configHash: "", clockAheadS: 0 },
      ...{ startedAt: at(from), seenAt: at(until), reachesQueue: true, pools: [], witnesses: [] },
    });
    return id;
  };
  const first = await run(0, 10);
  expect(await store.listProcesses(at(60))).toMatchObject([{ id: first, alive: false }]);
  await run(11, 12);
  const last = await run(13, 60);
  expect(await store.listProcesses(at(60))).toMatchObject([{ id: last, alive: true }]);
  await store.removeProcess(last, at(60));
  expect(await store.listProcesses(at(60))).toEqual([]);
});
