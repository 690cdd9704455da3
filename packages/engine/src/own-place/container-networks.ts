import { BlockList, isIPv6 } from "node:net";
import { type NetworkInterfaceInfo, networkInterfaces } from "node:os";
import { ifShown } from "../discovery/processes.ts";

const ENGINE_BRIDGE = /^(docker\d+|br-[0-9a-f]{12}|(cni-)?podman\d+)$/;

function includes({ cidr, address }: NetworkInterfaceInfo, other: string): boolean {
  if (!cidr || isIPv6(address) !== isIPv6(other)) return false;
  const [subnet, family] = [new BlockList(), isIPv6(address) ? "ipv6" : "ipv4"] as const;
  subnet.addSubnet(address, Number(cidr.split("/")[1]), family);
  return subnet.check(other, family);
}

/** Whether an address is a container's: one behind an engine's bridge, or one on our own network. */
export function isOfContainer(address: string, hasOwnNetwork: boolean): boolean {
  return Object.entries(ifShown(networkInterfaces) ?? {}).some(([name, entries = []]) =>
    entries.some(
      (entry) =>
        (hasOwnNetwork || (ENGINE_BRIDGE.test(name) && entry.address !== address)) &&
        includes(entry, address),
    ),
  );
}
