import { randomUUID } from "node:crypto";
import type { DriverConfig } from "@fencewalk/core";
import { z } from "zod";
import { DriverError } from "../transport/driver.ts";

const DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container";
/** The kubelet ends a pod that nothing removed. */
const LIFETIME_SECONDS = 2 * 60 * 60;
/**
 * A ReplicaSet or a DaemonSet adopts any pod with its labels that has no controller, and then ends one
 * too many. The garbage collector leaves a pod alone if it does not know the owner's kind.
 */
const OWNER = { apiVersion: "fencewalk.invalid/v1", kind: "Audit", controller: true };

const texts = z.record(z.string(), z.string()).default({});

const containerSchema = z.looseObject({
  name: z.string(),
  command: z.array(z.string()).optional(),
  securityContext: z.looseObject({}).optional(),
});

const podSchema = z.object({
  metadata: z.object({ labels: texts, annotations: texts }).prefault({}),
  spec: z.looseObject({ containers: z.array(containerSchema).min(1) }),
});

const templated = z.object({ template: podSchema }).transform(({ template }) => template);

const resourceSchema = z.object({
  kind: z.string(),
  metadata: z
    .object({ name: z.string().optional(), namespace: z.string().optional() })
    .prefault({}),
});

/** The pod of a Pod, of a workload such as a Deployment, or of a CronJob. */
const holderSchema = z.union([
  podSchema,
  z.object({ spec: templated }).transform(({ spec }) => spec),
  z
    .object({ spec: z.object({ jobTemplate: z.object({ spec: templated }) }) })
    .transform(({ spec }) => spec.jobTemplate.spec),
]);

export interface Template {
  pod: z.output<typeof podSchema>;
  namespace: string | undefined;
  /** The one that the scout runs in. */
  container: string;
  /** Set if nothing chose it from among several. */
  doubt: string | undefined;
  /** The file's policies, which are left to the operator. */
  policies: { kind: string; name: string; namespace: string | undefined }[];
}

/** For a file with several documents, kubectl prints one after the other. */
function resourcesIn(json: string): unknown[] {
  try {
    return json.split(/(?<=^})\s*(?=^{)/m).flatMap((text) => {
      const resource = JSON.parse(text);
      return resource.items ?? resource;
    });
  } catch {
    return [];
  }
}

/** A pod's first container may be a sidecar that is tighter than the agent's. */
export function unchosen(first: string, others: string[], key: string): string | undefined {
  if (others.length === 0) return undefined;
  return `Only the pod's container ${first} was entered, not ${others.join(", ")}. Choose one with --container or ${key}.container.`;
}

/** `json` is the manifest as kubectl read it. */
export function parseTemplate(json: string, driver: DriverConfig, key: string): Template {
  const resources = resourcesIn(json).map((resource) => ({
    ...resourceSchema.safeParse(resource).data,
    pod: holderSchema.safeParse(resource).data,
  }));
  const [{ pod, metadata } = {}, another] = resources.filter((each) => each.pod);
  if (!pod || another) {
    throw new DriverError(
      `${driver.manifest} must hold one Pod, or one workload such as a Deployment or a Job.`,
    );
  }
  const policies = resources.flatMap(({ kind = "", metadata }) =>
    kind.endsWith("Policy")
      ? { kind, name: metadata?.name ?? "", namespace: metadata?.namespace }
      : [],
  );
  const names = pod.spec.containers.map(({ name }) => name);
  const chosen = driver.container ?? pod.metadata.annotations[DEFAULT_CONTAINER];
  const container = chosen ?? names[0];
  if (container && names.includes(container)) {
    const doubt = chosen ? undefined : unchosen(container, names.slice(1), key);
    return { pod, namespace: metadata?.namespace, container, doubt, policies };
  }
  throw new DriverError(
    `${driver.manifest} has no container ${container}. Set ${key}.container to one of: ${names.join(", ")}.`,
  );
}

function withShell(
  container: z.output<typeof containerSchema>,
  { user, wrapper }: DriverConfig,
  shell: string[],
): object {
  const { livenessProbe, readinessProbe, startupProbe, lifecycle, args, ...kept } = container;
  const [runAsUser, runAsGroup] = user?.split(":").map(Number) ?? [];
  const identity = Object.entries({ runAsUser, runAsGroup }).filter(([, id]) => id !== undefined);
  // Kubernetes would expand $(NAME) and $$.
  const words = [...wrapper, ...shell].map((word) => word.replaceAll("$", "$$$$"));
  const readsInput = shell.length === 1;
  return {
    ...kept,
    // Without a command of its own the image's entrypoint runs, as it does for the workload.
    [container.command ? "command" : "args"]: words,
    lifecycle: lifecycle && { ...lifecycle, preStop: undefined },
    securityContext: { ...container.securityContext, ...Object.fromEntries(identity) },
    stdin: readsInput,
    stdinOnce: readsInput,
    tty: false,
  };
}

/** The pod keeps its labels, so that policies apply, but is never ready, so no service uses it. */
export function podFrom(
  { pod: { metadata, spec }, container }: Template,
  name: string,
  driver: DriverConfig,
  shell: string[],
): object {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...metadata, name, ownerReferences: [{ ...OWNER, name, uid: randomUUID() }] },
    spec: {
      ...spec,
      containers: spec.containers.map((each) =>
        each.name === container ? withShell(each, driver, shell) : each,
      ),
      restartPolicy: "Never",
      activeDeadlineSeconds: LIFETIME_SECONDS,
      readinessGates: [{ conditionType: "fencewalk/never-ready" }],
    },
  };
}
