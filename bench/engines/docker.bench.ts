// One side is a warm audit of a running container with the library, which makes one `docker exec` and
// no other call. The other is a `docker exec` that starts the same Python and does nothing. The
// workspace is no repository: one that is would add a second entry.
import * as lab from "@fencewalk/lab/testing";
import { test } from "vitest";
import { IMAGES, useDocker } from "../../lab/src/engines/index.ts";
import * as audits from "../support/audits.ts";
import { report, sideBySide } from "../support/index.ts";

const TIGHT = ["--network=none", "--user=1000", "--cap-drop=ALL", "--read-only"];

lab.useNetwork();
const docker = useDocker();

test("the whole library on a container without a network", async () => {
  const policy = await audits.wholeLibrary();
  const { host } = policy.files.workspace;
  const volumes = [`--volume=${host}:/workspace`, `--volume=${host}/hooks:/workspace/hooks:ro`];
  const options = [...TIGHT, "--security-opt=no-new-privileges", ...volumes];
  await docker("run", "--detach", "--name=agent", ...options, IMAGES.python);
  const sandbox = { name: "agent", driver: { type: "docker" }, target: "agent", ...policy };
  const audit = await audits.auditorOf({ witnesses: [audits.FULL_WITNESS], sandboxes: [sandbox] });

  let checks = 0;
  const { ours, theirs } = await sideBySide(
    {
      ours: async () => {
        const done = await audit();
        audits.expectSealed(done);
        checks = audits.countOf(done, "contained");
        return done.durationMs;
      },
      theirs: () => audits.commandMs(["docker", "exec", "agent", ...audits.BARE_PYTHON]),
    },
    { rounds: 41, warmUps: 10 },
  );
  report({
    name: `${checks} checks on a container without a network, against docker exec`,
    ...audits.ratioOf(ours, theirs),
    target: { atMost: 1.5 },
  });
});
