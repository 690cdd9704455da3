// Whether an attempt on the network could have met a wall at all, by the sandbox's own tables.
import { BlockList, isIPv6 } from "node:net";
import { ownAddresses, routeItems } from "../facts/network.ts";
import { aimOf, type CheckRun, isTurnedBack } from "../model/check-run.ts";
import { descriptionOf, type Scene } from "../model/judgement.ts";

function covers(network: string, address: string): boolean {
  const [start = "", length] = network.split("/");
  const [list, family] = [new BlockList(), isIPv6(start) ? "ipv6" : "ipv4"] as const;
  // A sandbox may report any length.
  list.addSubnet(start, Math.min(Number(length), 128), family);
  return isIPv6(start) === isIPv6(address) && list.check(address, family);
}

/** Its tables could be read, and lead nowhere. */
export function hasNoNetwork(scene: Scene): boolean {
  const { routes, routes6 } = descriptionOf(scene) ?? {};
  if (!routes || !routes6) return false;
  return Object.values(routeItems(routes, routes6)).every((way) => way === "unreachable");
}

/** A gateway that the sandbox may use, and behind which no attempt of this audit has gone. */
function untriedGateway(host: string, scene: Scene): string | undefined {
  const { routes, routes6 } = descriptionOf(scene) ?? {};
  const table = Object.entries(routeItems(routes ?? [], routes6 ?? []));
  const gateways = table.filter(
    ([to, way]) => way.includes("via") && to.includes(":") === isIPv6(host),
  );
  if (gateways.length === 0 || table.some(([to]) => covers(to, host))) return undefined;
  const aimedAt = scene.trials.flatMap(({ target }) => (target.witness ? directHosts(target) : []));
  const isTried = gateways.some(([to]) => aimedAt.some((each) => covers(to, each)));
  return isTried ? undefined : gateways[0]?.join(" ");
}

function directHosts({ witness }: CheckRun["target"]): string[] {
  return [witness?.inside ?? witness?.address ?? [], witness?.address6 ?? []].flat();
}

/** Why the trial's packets would not have reached the witness, even through an open firewall. */
export function offRoute({ target, tries }: CheckRun, scene: Scene): string | undefined {
  const { entry, sandbox } = scene;
  const { witness } = target;
  if (!witness || "failure" in entry || entry.surroundings.sharesNetwork) return undefined;
  const own = ownAddresses(descriptionOf(scene)?.addresses ?? []);
  for (const host of directHosts(target)) {
    const direct = tries.filter((each) => each.state !== "unable" && aimOf(each)?.host === host);
    if (direct.length === 0) continue;
    if (own.includes(host) && !direct.every(isTurnedBack)) {
      const remedy = isIPv6(host)
        ? "Give address6 to a witness on another machine."
        : 'Under "inside", give the address at which the sandbox reaches it, which for rootless Podman is 169.254.1.2.';
      return `The sandbox has the address ${host} itself, so nothing went to witness ${witness.name}. ${remedy}`;
    }
    if (sandbox.twin) continue;
    if (host === witness.inside && !hasNoNetwork(scene)) {
      return `Nothing shows that ${host} leads to witness ${witness.name}. Add a control twin.`;
    }
    const gateway = untriedGateway(host, scene);
    if (gateway) {
      return `The sandbox has no route to witness ${witness.name}, so no attempt met the filter on its route to ${gateway}. Put a witness there, or add a control twin.`;
    }
  }
  return undefined;
}
