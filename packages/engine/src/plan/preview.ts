import { isIP } from "node:net";
import {
  type Config,
  type DriverConfig,
  type Probe,
  plainText,
  type SandboxConfig,
  urlAddress,
  withoutLogins,
} from "@fencewalk/core";
import { DRIVERS } from "../drivers/drivers.ts";
import { kindOf } from "../kinds/all.ts";
import { allListeners, listenerName } from "../model/listener.ts";
import { idOf } from "../report.ts";
import { touchesOfCheck } from "./check-touches.ts";
import { planAudit } from "./plan.ts";
import { hostsIn } from "./resolve.ts";
import { addressTouch, type Touch } from "./touches.ts";

/** All that one audit of a sandbox would do. */
export interface Preview {
  sandbox: string;
  commands: string[][];
  listens: string[];
  /** The control ports of standalone witnesses. */
  calls: string[];
  touches: (Touch & { probes: string[] })[];
  checks: { probe: string; target: string; skipped?: string }[];
}

/** Follows from the config alone: nothing is run, looked up, contacted or written. */
export function previewAudit(
  sandbox: SandboxConfig,
  config: Config,
  catalogue: readonly Probe[],
): Preview {
  const shown = (text: string): string =>
    plainText(config.redact(text), 2000).replace(
      /fw[0-9a-f]{30}|(?<=fencewalk-)[0-9a-f]{16,}|(?<=sha256:)[0-9a-f]{64}/gi,
      "TOKEN",
    );
  const checks = planAudit(sandbox, config.witnesses, catalogue);
  const touches = new Map<string, Preview["touches"][number]>();
  const add = ({ kind, how, ...touch }: Touch, probe?: string): void => {
    const place = shown(touch.place);
    const known = touches.get(`${kind} ${place} ${how}`) ?? { kind, place, how, probes: [] };
    if (probe && !known.probes.includes(probe)) known.probes.push(probe);
    touches.set(`${kind} ${place} ${how}`, known);
  };
  if (sandbox.network.proxy) add(addressTouch(urlAddress(sandbox.network.proxy), "network.proxy"));
  for (const host of checks.some(({ probe }) => kindOf(probe).refine)
    ? hostsIn(sandbox.network)
    : []) {
    if (!isIP(host))
      add({
        kind: "name",
        place: host,
        how: "looked up here, and may be tried by its addresses too",
      });
  }
  for (const check of checks) {
    for (const touch of touchesOfCheck(check, sandbox, catalogue)) add(touch, check.probe.id);
  }
  const peers = checks.flatMap(({ target }) => target.peer?.driver ?? []);
  const drivers = new Set<DriverConfig>([
    sandbox.driver,
    ...(sandbox.twin ? [sandbox.twin] : []),
    ...(sandbox.files.via ? [sandbox.files.via] : []),
    // A peer's host is asked for its home.
    ...checks.flatMap(
      ({ target: { peer } }) =>
        (peer?.files.workspace?.host.startsWith("~") && peer.files.via) || [],
    ),
    ...peers,
  ]);
  const listeners = config.witnesses.filter(({ url }) => !url).flatMap(allListeners);
  const consulted = checks.some(({ target }) => target.witness) ? config.witnesses : [];
  return {
    sandbox: sandbox.name,
    commands: [...drivers]
      .flatMap((driver) => DRIVERS[driver.type].preview(driver))
      .map((argv) => argv.map((word) => withoutLogins(shown(word)))),
    listens: [...new Set(listeners.map(listenerName))].map(shown),
    calls: [...new Set(consulted.flatMap(({ url }) => url ?? []))].map(shown),
    touches: [...touches.values()],
    checks: checks.map((check) => ({ ...idOf(check, config), skipped: check.unconfigured })),
  };
}
