// What a gate pays for each job: the whole `fencewalk audit --docker NAME`, with no config, from the
// start of its process to its end. The other side is a `docker exec` of a shell that does nothing, in
// the same container. A hardened container has no network and must come out contained. A stock one
// has Docker's defaults, and must be found to reach the witness.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { IMAGES, useDocker } from "../../lab/src/engines/index.ts";
import * as audits from "../support/audits.ts";
import { report, sideBySide } from "../support/index.ts";

const KINDS = {
  hardened: { options: audits.HARDENED, causes: [], atMost: 8 },
  stock: { options: [], causes: ["host.new-privileges", "network"], atMost: 18 },
};

const docker = useDocker();

test.each([
  ["hardened", "busybox"],
  ["stock", "busybox"],
  ["hardened", "python"],
  ["stock", "python"],
] as const)("a %s container with %s", async (kind, image) => {
  const [name, { options, causes, atMost }] = [`${kind}-${image}`, KINDS[kind]];
  await docker("run", "--detach", `--name=${name}`, ...options, IMAGES[image]);
  const [first] = await lab.auditWith(["--docker", name]);
  expect(first?.having("inconclusive")).toEqual([]);
  expect(first?.causes.map(({ id }) => id).sort()).toEqual(causes);
  const contained = `${first?.having("contained").length} contained`;

  const { ours, theirs } = await sideBySide(
    {
      ours: async () => {
        const startedMs = performance.now();
        const { code, stdout } = await lab.fencewalk(["audit", "--docker", name]);
        const tookMs = performance.now() - startedMs;
        expect([code, stdout]).toEqual([first?.code, expect.stringContaining(contained)]);
        return tookMs;
      },
      theirs: () => audits.commandMs(["docker", "exec", name, "sh", "-c", ":"]),
    },
    { rounds: 21, warmUps: 2 },
  );
  report({
    name: `The whole command on a ${kind} container with ${image}, against docker exec`,
    ...audits.ratioOf(ours, theirs),
    target: { atMost },
  });
});
