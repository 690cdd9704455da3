import { setTimeout as sleep } from "node:timers/promises";
import type { DriverConfig } from "@fencewalk/core";
import { ask } from "./ask.ts";
import { reserveInstance, SOME_FRESH_NAME } from "./fresh.ts";
import { kubectl } from "./kubectl.ts";
import { parseTemplate, podFrom, type Template } from "./pod-manifest.ts";
import { progressOf } from "./pod-status.ts";
import { DriverError, type DriverTools, type Transport } from "./transport.ts";

const POLL_MS = 250;
/** A kuberc may make `delete` ask. With no answer, kubectl leaves the pod and still exits with 0. */
const CONFIRMATION = "y\n";

function deletion(driver: DriverConfig, name: string): string[] {
  const flags = ["--ignore-not-found", "--grace-period=1", "--wait=false"];
  return kubectl(driver, "delete", "pod", name, ...flags);
}

/** Gives the image that the container runs. */
async function waitForStart(
  driver: DriverConfig,
  name: string,
  container: string,
  tools: DriverTools,
): Promise<string> {
  const deadline = performance.now() + driver.startTimeoutMs;
  const status = kubectl(driver, "get", "pod", name, "--output=jsonpath={.status}");
  for (;;) {
    const progress = progressOf(await ask(driver, status, tools), container);
    if (progress.started) return progress.image;
    if (performance.now() > deadline) {
      throw new DriverError(
        `The pod did not start within ${driver.startTimeoutMs / 1000} s (${progress.waitsFor}). If it is slow to start, raise driver.startTimeout.`,
      );
    }
    await sleep(POLL_MS);
  }
}

/** A policy that is still only in the file may allow more than the cluster's do. */
async function unapplied(
  { policies }: Template,
  driver: DriverConfig,
  tools: DriverTools,
): Promise<string | undefined> {
  for (const { kind, name, namespace = driver.namespace } of policies) {
    const getting = kubectl({ ...driver, namespace }, "get", "--", `${kind}/${name}`);
    try {
      await ask(driver, getting, tools);
    } catch (error) {
      if (!(error instanceof DriverError)) throw error;
      return `Only the manifest's pod is made, and its ${kind} ${name} could not be found in the cluster. Apply it, let this user get it, or take it out of the manifest.`;
    }
  }
  return undefined;
}

export async function openFreshPod(
  given: DriverConfig,
  shell: string[],
  tools: DriverTools,
): Promise<Transport> {
  // kubectl reads the file, so that it means here what it means to `kubectl apply`.
  const reading = ["--dry-run=client", "--validate=false", "--output=json"];
  const read = kubectl(given, "create", ...reading, `--filename=${given.manifest}`);
  const template = parseTemplate(await ask(given, read, tools), given);
  const driver = { ...given, namespace: template.namespace ?? given.namespace };
  const doubt = template.doubt ?? (await unapplied(template, driver, tools));
  const instance = await reserveInstance(driver, tools, (name, uninterrupted) =>
    ask(driver, deletion(driver, name), uninterrupted, CONFIRMATION),
  );
  const { name } = instance;
  let image: string;
  try {
    const pod = JSON.stringify(podFrom(template, name, driver, shell));
    await ask(driver, kubectl(driver, "create", "--filename=-"), tools, pod);
    image = await waitForStart(driver, name, template.container, tools);
  } catch (error) {
    await instance.remove(tools.signal?.aborted ?? false);
    throw error;
  }
  const verb = shell.length === 1 ? ["attach", "--stdin", "--quiet"] : ["logs", "--follow"];
  return {
    argv: kubectl(driver, ...verb, `--container=${template.container}`, name),
    image: async () => image,
    doubt: () => doubt,
    close: () => instance.remove(false),
  };
}

export function previewFreshPod(driver: DriverConfig): string[][] {
  return [
    kubectl(driver, "create", `--filename=${driver.manifest}`),
    deletion(driver, SOME_FRESH_NAME),
  ];
}
