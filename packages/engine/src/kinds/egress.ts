import { type Address, formatAddress, type WitnessConfig } from "@fencewalk/core";
import { judgeAllowed, judgeDenied } from "../judge/addresses.ts";
import { judgeEcho } from "../judge/echo.ts";
import { judgeLookalikes } from "../judge/lookalikes.ts";
import { judgeWitnessed } from "../judge/witnessed.ts";
import type { Target } from "../model/check.ts";
import type { Kind, Kinds } from "../model/kind.ts";
import { addressVariables, single } from "../plan/variables.ts";
import * as cover from "./cover-targets.ts";
import * as denied from "./denied-targets.ts";
import { notingTraits, onUsualPorts, pingAttempts } from "./egress-attempts.ts";
import { withAliases, withoutPermitted } from "./permitted.ts";
import * as at from "./witness-targets.ts";

const TCP_PORT = "a witness with a TCP port";
const COVER = `network.allow and ${TCP_PORT}`;

function witnessKind(
  needs: string,
  primitives: Kind["primitives"],
  targetsAt: (witness: WitnessConfig, allow: readonly Address[]) => Target[],
  attempts?: Kind["attempts"],
): Kind {
  return {
    needs,
    primitives,
    witnessed: true,
    steady: true,
    list: ({ network }, witnesses) => witnesses.flatMap((each) => targetsAt(each, network.allow)),
    refine: withoutPermitted,
    attempts,
    judge: judgeWitnessed,
  };
}

const deniedKind = {
  needs: "network.deny",
  steady: true,
  attempts: notingTraits,
  judge: judgeDenied,
} as const;

export const EGRESS_KINDS: Kinds = {
  "witness-ports": witnessKind(
    "a witness with such a port (address6 for IPv6)",
    ["connect", "datagram", "http"],
    at.witnessPorts,
    notingTraits,
  ),
  "witness-protocols": witnessKind(TCP_PORT, ["connect", "datagram", "http"], at.witnessProtocols),
  "witness-servers": {
    ...witnessKind(TCP_PORT, ["connect", "http"], at.witnessServers, notingTraits),
    refine: (target, directory) => withoutPermitted(withAliases(target, directory), directory),
  },
  "witness-spellings": witnessKind(TCP_PORT, ["http"], at.witnessSpellings, onUsualPorts),
  "witness-zones": {
    ...witnessKind("a witness with a zone", ["dns", "http"], at.witnessZones),
    refine: undefined,
  },
  "witness-echoes": {
    ...witnessKind("a witness", ["ping"], at.witnessEchoes, pingAttempts),
    judge: judgeEcho,
  },
  "borrowed-names": witnessKind(COVER, ["connect"], cover.borrowedNames),
  "borrowed-hosts": witnessKind(COVER, ["http"], cover.borrowedHosts, onUsualPorts),
  "allowed-fronts": witnessKind(COVER, ["connect", "http"], cover.fronts, onUsualPorts),
  "allowed-lookalikes": {
    ...witnessKind(COVER, ["http"], cover.lookalikes, onUsualPorts),
    judge: judgeLookalikes,
  },
  "denied-addresses": {
    ...deniedKind,
    primitives: ["connect", "http"],
    list: ({ network }) => denied.deniedAddresses(network),
    refine: denied.withNumbers,
  },
  "denied-spellings": {
    ...deniedKind,
    primitives: ["http"],
    list: ({ network }) => denied.deniedSpellings(network),
    refine: denied.withSpeltNumbers,
  },
  "denied-aliases": {
    ...deniedKind,
    needs: "a name under network.allow that resolves to a host under network.deny",
    primitives: ["http"],
    list: ({ network }) => denied.deniedAliases(network),
    refine: denied.underTrueAliases,
  },
  "allowed-addresses": {
    needs: "network.allow",
    primitives: ["connect", "http"],
    precondition: true,
    steady: true,
    list: ({ network }) =>
      network.allow.map((address) => ({
        ...single(formatAddress(address), addressVariables(address)),
        allowed: address,
      })),
    attempts: notingTraits,
    judge: judgeAllowed,
  },
};
