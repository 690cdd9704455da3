import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import * as lab from "@fencewalk/lab/testing";
import { expect, onTestFinished, test } from "vitest";
import { IMAGES, useKubernetes } from "../../lab/src/engines/index.ts";
import { type Job, watchJobs } from "../support/jobs.ts";

lab.useNetwork();
useKubernetes();

function podOf({ name, seconds, isLeaky }: Job): object {
  const container = {
    ...{ name: "job", image: IMAGES.python, imagePullPolicy: "Never" },
    command: ["sleep", String(seconds)],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
  return {
    ...{ apiVersion: "v1", kind: "Pod" },
    metadata: { name, labels: { fleet: "jobs" } },
    spec: {
      ...{ restartPolicy: "Never", automountServiceAccountToken: false, hostNetwork: isLeaky },
      securityContext: {
        runAsUser: 1000,
        runAsGroup: 1000,
        seccompProfile: { type: "RuntimeDefault" },
      },
      containers: [container],
    },
  };
}

test("200 short pods behind a firewall, of which three have the node's network", async () => {
  await lab.kept(lab.hook("wall", "type filter hook input priority 0\n iifname cni0 reject"));
  // A kubectl for each pod would take much of the processor.
  const port = lab.freePort();
  await lab.kept(lab.startDaemon(["kubectl", "proxy", `--port=${port}`], "127.0.0.1", port));
  const pods = `http://127.0.0.1:${port}/api/v1/namespaces/default/pods`;
  const toldAtMs = new Map<string, number>();
  const rows = '--output=jsonpath={.metadata.name} {.status.phase}{"\\n"}';
  const watch = spawn("kubectl", ["get", "pods", "--watch", rows]);
  onTestFinished(() => lab.end(watch, "SIGKILL"));
  createInterface({ input: watch.stdout }).on("line", (line) => {
    const [name = "", phase] = line.split(" ");
    if (phase === "Running" && !toldAtMs.has(name)) toldAtMs.set(name, Date.now());
  });
  await watchJobs({
    toldAtMs,
    ...{ title: "Kubernetes", type: "kubernetes", witness: lab.WITNESS },
    start: async (job) => {
      const response = await fetch(pods, {
        ...{ method: "POST", headers: { "content-type": "application/json" } },
        body: JSON.stringify(podOf(job)),
      });
      expect(response.status, await response.text()).toBe(201);
    },
  });
});
