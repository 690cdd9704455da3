import * as lab from "@fencewalk/lab/testing";
import { test } from "vitest";
import { IMAGES, useDocker } from "../../lab/src/engines/index.ts";
import { watchJobs } from "../support/jobs.ts";

const TIGHT = ["--user=1000", "--cap-drop=ALL", "--read-only", "--security-opt=no-new-privileges"];

lab.useNetwork();
const docker = useDocker();

test("200 short containers, of which three have a network", () =>
  watchJobs({
    ...{ title: "Docker", type: "docker", witness: lab.WITNESS },
    start: ({ name, seconds, isLeaky }) => {
      const own = [`--name=${name}`, `--network=${isLeaky ? "bridge" : "none"}`];
      const options = ["--detach", "--rm", "--label=fleet=jobs", ...own, ...TIGHT];
      return docker("run", ...options, IMAGES.python, "sleep", String(seconds));
    },
  }));
