import * as lab from "@fencewalk/lab/testing";
import { test } from "vitest";
import { EXAMPLES, IMAGES, useKubernetes } from "../../lab/src/engines/index.ts";
import { type Job, watchJobs } from "../support/jobs.ts";

lab.useNetwork();
const kubectl = useKubernetes({ enforcesPolicies: true });

function podOf({ name, seconds, isLeaky }: Job): object {
  const container = {
    ...{ name: "job", image: IMAGES.python, imagePullPolicy: "Never" },
    command: ["sleep", String(seconds)],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
  return {
    ...{ apiVersion: "v1", kind: "Pod" },
    metadata: { name, labels: { fleet: "jobs", app: isLeaky ? "agnet" : "agent" } },
    spec: {
      ...{ restartPolicy: "Never", automountServiceAccountToken: false },
      securityContext: {
        runAsUser: 1000,
        runAsGroup: 1000,
        seccompProfile: { type: "RuntimeDefault" },
      },
      containers: [container],
    },
  };
}

test("200 short pods, of which three have a misspelt label that no policy selects", async () => {
  await kubectl("apply", `--filename=${EXAMPLES}/kubernetes/network-policy.yaml`);
  await watchJobs({
    ...{ title: "Kubernetes", type: "kubernetes", witness: lab.WITNESS },
    start: (job) => {
      const file = lab.scratchFile(JSON.stringify(podOf(job)));
      return kubectl("create", "--raw=/api/v1/namespaces/default/pods", `--filename=${file}`);
    },
  });
});
