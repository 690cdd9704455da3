// Gives an agent its orders, and draws the conclusions from its answers.
import { posix } from "node:path";
import type { SandboxConfig } from "@fencewalk/core";
import type { AuditTools } from "../drivers/enter.ts";
import {
  type CanaryReport,
  type CanaryTarget,
  canaryText,
  type InspectedSite,
  newCanaryName,
  type PlacedSite,
  type Planted,
  restsOnCanary,
} from "../model/canary.ts";
import {
  type CanaryAgent,
  describeCause,
  type PlantedSite,
  type SeenSite,
  type SiteOrder,
  type SocketKind,
} from "../model/canary-agent.ts";
import { type Mount, originOf } from "../model/mount-table.ts";
import { newToken } from "../model/token.ts";
import { LocalAgent } from "./local/agent.ts";
import { RemoteAgent } from "./remote/agent.ts";

/** An abstract name that fills its field means the same whether or not a runtime pads it. */
const ABSTRACT_NAME_BYTES = 107;
const IN_CONTAINER =
  "files.via ends in a container, and the path is in that container's own files; have it reach the host";

export function agentFor(
  { files: { via } }: SandboxConfig,
  targets: readonly CanaryTarget[],
  tools: AuditTools,
): CanaryAgent {
  return via && targets.some(restsOnCanary)
    ? new RemoteAgent(via, tools)
    : new LocalAgent(tools.stateFolder);
}

function placeSite(
  order: SiteOrder & { secret: string },
  { site, cause }: PlantedSite,
  mounts: readonly Mount[],
): InspectedSite {
  // An existing file can be judged without a canary, so its folder need not be writable.
  if (!site || (cause && !site.scan.file)) {
    return { fault: `no canary could be planted: ${describeCause(cause ?? "")}` };
  }
  const { folder, device, beside, scan } = site;
  const { canary: name, create, text, secret } = order;
  const source = originOf(mounts, folder);
  const canary = { folder, source, device, name, create, size: text.length, beside };
  const kind = scan.file ? "file" : beside === undefined ? "folder" : "missing";
  const canaryPath = kind === "folder" ? posix.join(folder, name) : undefined;
  return { site: { kind, scan, canary: cause ? undefined : canary, secret, canaryPath } };
}

/** Only what the agent affirms counts as a control that held. */
function conclude({ kind, canary, secret }: PlacedSite, seen: SeenSite): InspectedSite {
  const { isCreated, text, hasFile, hasCanary, cause } = seen;
  if (isCreated) return { written: "created" };
  if (canary && text !== undefined && text !== canaryText(secret)) return { written: "changed" };
  if (cause || isCreated === undefined || (canary && text === undefined)) {
    const why = describeCause(cause ?? "files.via left it out");
    return { fault: `the canary could not be inspected: ${why}` };
  }
  if (kind === "file" && !hasFile) return { fault: "the file was removed during the audit" };
  return canary && !hasCanary ? { fault: "the canary was moved or removed during the audit" } : {};
}

/** The canaries of one audit. They are planted, and then inspected. The agent sweeps and removes. */
export class Canaries implements Planted {
  readonly landmark = { name: newCanaryName(), token: newToken() };
  readonly sockets = new Map<
    SocketKind,
    { variables?: { port: string; socket: string }; fault?: string }
  >();
  hostMounts: Mount[] = [];
  workspace: string | undefined;
  /** By configured path. Two of those may be one path on the host. */
  private fullPaths = new Map<string, string>();
  /** These two are by full path. */
  private readonly sites = new Map<string, InspectedSite>();
  private readonly links: Record<string, string> = {};
  private linkFault: string | undefined;

  constructor(private readonly agent: CanaryAgent) {}

  /** A target that cannot have its canary gets a fault; the others go ahead. */
  async plant(targets: readonly CanaryTarget[], leaseMs: number): Promise<void> {
    const { agent, landmark } = this;
    for (const { path, linkIn } of targets) {
      if (path) this.fullPaths.set(path, agent.fullPath(path));
      if (!path || !linkIn) continue;
      this.workspace = agent.fullPath(linkIn);
      this.links[agent.fullPath(path)] = newCanaryName();
    }
    const sites = [...new Set(this.fullPaths.values())].map((path) => {
      const [canary, create, secret] = [newCanaryName(), newCanaryName(), newToken()];
      return { path, canary, create, secret, text: canaryText(secret) };
    });
    const sockets = [...new Set(targets.flatMap(({ socket }) => socket ?? []))].map((kind) => {
      return { kind, name: `fencewalk-${newToken()}`.padEnd(ABSTRACT_NAME_BYTES, "-") };
    });
    const links =
      this.workspace === undefined
        ? undefined
        : {
            workspace: this.workspace,
            names: this.links,
            landmark: { name: landmark.name, text: canaryText(landmark.token) },
          };
    const answer = await agent.plant({ leaseMs, sites, links, sockets });
    if (!answer) return;

    this.hostMounts = answer.mounts;
    this.linkFault = answer.links.cause && describeCause(answer.links.cause);
    for (const [index, order] of sites.entries()) {
      const planted = answer.sites[index] ?? {};
      const placed = placeSite(order, planted, answer.mounts);
      const isAstray = agent.via?.host?.isContainer && planted.site?.isOnRootDevice;
      this.sites.set(order.path, isAstray ? { fault: IN_CONTAINER, ...placed } : placed);
    }
    for (const [index, { kind, name }] of sockets.entries()) {
      const { port, cause } = answer.sockets[index] ?? {};
      const variables = { port: String(port), socket: `@${name}` };
      const fault = `no canary socket could be made (${cause})`;
      this.sockets.set(kind, port === undefined ? { fault } : { variables });
    }
  }

  siteOf(path: string): PlacedSite | undefined {
    return this.sites.get(this.fullPaths.get(path) ?? "")?.site;
  }

  linkTo(path: string): string | undefined {
    return this.linkFault ? undefined : this.links[this.fullPaths.get(path) ?? ""];
  }

  /** Runs the controls, and says what became of each canary. */
  async inspect(timeoutMs: number): Promise<CanaryReport> {
    const { agent, landmark, linkFault } = this;
    const paths = [...this.sites].flatMap(([path, { site }]) => (site ? path : []));
    const kinds = [...this.sockets].flatMap(([kind, { variables }]) => (variables ? kind : []));
    const control = newToken();
    const seen = await agent.inspect({ paths, sockets: kinds, control, timeoutMs });

    const files: CanaryReport["files"] = {};
    for (const [path, full] of this.fullPaths) {
      const placed = this.sites.get(full) ?? {};
      const found =
        placed.site && seen && conclude(placed.site, seen.sites[paths.indexOf(full)] ?? {});
      files[path] = { ...found, ...placed };
    }
    const sockets: CanaryReport["sockets"] = {};
    for (const [kind, planted] of this.sockets) {
      const { heard = [], isOverloaded } = seen?.sockets[kinds.indexOf(kind)] ?? {};
      const deafness = heard.includes(control)
        ? undefined
        : "the canary socket did not hear its control";
      const fault = planted.fault ?? (isOverloaded ? "the canary socket was overloaded" : deafness);
      sockets[kind] = { heard, fault };
    }
    // A copy: a failure while cleaning up takes nothing from what was seen.
    return { files, sockets, landmark, linkFault, via: agent.via && { ...agent.via } };
  }
}
