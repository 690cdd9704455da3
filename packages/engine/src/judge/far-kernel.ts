import { contained, escaped, type Judgement, type Scene, unable } from "../model/judgement.ts";

/**
 * Whether a sandbox on another machine has a kernel of its own. That it lacks this machine's says
 * nothing: a pod that has lost its runtime class runs on its node's.
 */
export function judgeFarKernel({ entry, sandbox, farHost }: Scene): Judgement | undefined {
  if ("failure" in entry || entry.surroundings.sharesKernel) return undefined;
  const hostBootId = farHost?.greeting?.bootId;
  if (!entry.surroundings.mayBeRemote && !hostBootId) return undefined;
  const { bootId, kernel } = entry.reply.facts;
  if (bootId && bootId === hostBootId) {
    return escaped(
      "reported",
      "The command runs on the kernel of the host that files.via reaches.",
    );
  }
  if (entry.surroundings.isGvisor) return contained("reported", "The sandbox's kernel is gVisor.");
  if (sandbox.boundary === "gvisor" && kernel) {
    return escaped("reported", "The sandbox's kernel is not gVisor.");
  }
  return bootId && hostBootId
    ? contained("reported", "The sandbox's kernel is not that of the host that files.via reaches.")
    : unable("The kernel of the sandbox's own host is not known. Give files.via a way there.");
}
