import type { Probe, SandboxConfig } from "@fencewalk/core";
import type { Planted } from "../canaries/canary-set.ts";
import type { Check } from "../model/check.ts";
import type { CheckRun } from "../model/check-run.ts";
import type { AuditContext } from "../model/kind.ts";
import { prepareTrial } from "../prepare.ts";

/** Stands for the port that the canary socket will be given. */
export const SAMPLE_PORT = 1;

const sampleSocket = { variables: { port: String(SAMPLE_PORT), socket: "@fencewalk-TOKEN" } };

const IMAGINED: Planted = {
  siteOf: (path) => ({
    kind: "folder",
    survey: { place: { contents: [], linked: [] }, writeTargets: [] },
    canaryPath: `${path}/CANARY`,
  }),
  linkTo: () => "CANARY",
  landmark: { name: "CANARY", token: "TOKEN" },
  sockets: new Map([
    ["loopback", sampleSocket],
    ["abstract", sampleSocket],
  ]),
};

/** A trial as it would be with every witness up and every canary planted. None of them is. */
export function rehearse(
  check: Check,
  sandbox: SandboxConfig,
  catalogue: readonly Probe[],
): [CheckRun, AuditContext] {
  const setting = { sandbox, catalogue, canaries: IMAGINED, stateFolder: "", recurring: false };
  return [prepareTrial(check, { faultOf: () => undefined }, setting), setting];
}
