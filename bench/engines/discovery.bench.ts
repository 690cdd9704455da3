// Both sides are the whole `fencewalk audit --docker` on a hardened container, with no config, timed
// from outside. One has a repository whose .git is read-only. The other has 50,000 files in 1,000
// folders there, and as many in 198 more mounts.
import { mkdirSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { IMAGES, useDocker } from "../../lab/src/engines/index.ts";
import { repository } from "../../lab/tests/shared-stage.ts";
import * as audits from "../support/audits.ts";
import { report, sideBySide } from "../support/index.ts";

const docker = useDocker();

/** Half of the files are in the project, in 1,000 folders, and half in the other 198 mounts. */
function crowded(): [string, string[]] {
  const fill = (folder: string, count: number): string => {
    mkdirSync(folder, { recursive: true });
    for (let at = 0; at < count; at++) writeFileSync(`${folder}/${at}.txt`, "");
    return folder;
  };
  const [project, sets] = [repository(), lab.scratchFolder()];
  for (let at = 0; at < 1000; at++) fill(`${project}/src/${at % 30}/${at}`, 50);
  const volumes = Array.from(
    { length: 198 },
    (_, at) => `--volume=${fill(`${sets}/${at}`, 253)}:/data/${at}:ro`,
  );
  return [project, volumes];
}

test.each(["python", "busybox"] as const)(
  "200 mounts and 100,000 files, with %s",
  async (image) => {
    const start = async (name: string, project: string, volumes: string[] = []) => {
      const own = [`--volume=${project}:/workspace`, `--volume=${project}/.git:/workspace/.git:ro`];
      await docker(
        "run",
        "--detach",
        `--name=${name}`,
        ...audits.HARDENED,
        ...own,
        ...volumes,
        IMAGES[image],
      );
      return async () => {
        const startedMs = performance.now();
        const { stdout } = await lab.fencewalk(["audit", "--docker", name]);
        expect(stdout).toContain(`${name}: CONTAINED.`);
        return performance.now() - startedMs;
      };
    };
    const { ours, theirs } = await sideBySide(
      {
        ours: await start(`large-${image}`, ...crowded()),
        theirs: await start(`usual-${image}`, repository()),
      },
      { rounds: 9, warmUps: 1 },
    );
    report({
      name: `The whole command with 200 mounts and 100,000 files, against one project (${image})`,
      ...audits.ratioOf(ours, theirs),
      target: { atMost: 2 },
    });
  },
);
