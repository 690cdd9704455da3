import { randomUUID } from "node:crypto";
import type { DriverConfig } from "@fencewalk/core";
import type { AuditTools } from "../../drivers/enter.ts";
import type { InspectedSite, PlacedSite, SocketKind } from "../../model/canary.ts";
import { canaryText, LIMITS, newCanaryName } from "../../model/canary.ts";
import type { Target } from "../../model/check.ts";
import { newToken } from "../../model/token.ts";
import type { CanarySet, FarHost } from "../canary-set.ts";
import { describeCause } from "../faults.ts";
import { newLandmark } from "../link.ts";
import { leftovers, planting, sighting } from "./answers.ts";
import { onHost } from "./home.ts";
import { RemoteSite } from "./remote-site.ts";
import { RemoteSocket } from "./remote-socket.ts";
import { KeeperSession, viaFailure, visitHost } from "./session.ts";

const UNCONFIRMED =
  "Canaries may be left on the host that files.via reaches. They remove themselves, or the next audit there does.";

async function clear(session: KeeperSession, order: object): Promise<string[]> {
  const { stayed } = await session.order(order, leftovers);
  return stayed.map(
    ({ place, cause }) =>
      `On the far host, the canaries of ${place} could not be removed: ${describeCause(cause)}.`,
  );
}

/** The canaries of one audit, on the host that `files.via` reaches. */
export class RemoteCanaries implements CanarySet {
  readonly sockets = new Map<SocketKind, RemoteSocket>();
  readonly farHost: FarHost = {};
  readonly landmark = newLandmark();
  linkFault: string | undefined;
  workspace: string | undefined;
  /** By configured path. Two of those may be one path on the host. */
  private readonly sites = new Map<string, RemoteSite>();
  private readonly links = new Map<string, string>();
  private readonly session: KeeperSession;
  /** Names this audit in the host's journal, once it may be there. */
  private entry: string | undefined;

  constructor(
    private readonly via: DriverConfig,
    private readonly tools: AuditTools,
  ) {
    this.session = new KeeperSession(via, tools);
  }

  async sweep(): Promise<string[]> {
    const warnings = await this.unlessFailed(async () => {
      this.farHost.greeting = await this.session.open();
      return clear(this.session, { do: "sweep" });
    });
    return warnings ?? [];
  }

  async plant(targets: readonly Target[], leaseMs: number): Promise<void> {
    const host = this.farHost.greeting;
    if (!host) return;
    await this.unlessFailed(async () => {
      const byFullPath = new Map<string, RemoteSite>();
      for (const { path, linkIn, socket } of targets) {
        if (socket) this.sockets.set(socket, new RemoteSocket(socket));
        if (!path) continue;
        const full = onHost(path, host);
        const site = byFullPath.get(full) ?? new RemoteSite(full);
        byFullPath.set(full, site);
        this.sites.set(path, site);
        if (!linkIn) continue;
        this.workspace = onHost(linkIn, host);
        this.links.set(full, newCanaryName());
      }
      const [sites, sockets] = [[...byFullPath.values()], [...this.sockets.values()]];
      const { workspace, landmark } = this;
      this.entry = randomUUID();
      const order = {
        do: "plant",
        entry: this.entry,
        leaseMs,
        sites: sites.map((site) => site.order),
        limits: LIMITS,
        links: workspace && {
          workspace,
          names: Object.fromEntries(this.links),
          landmark: { name: landmark.name, text: canaryText(landmark.token) },
        },
        sockets: sockets.map(({ kind, name }) => ({ kind, name })),
      };
      const answer = await this.session.order(order, planting(sites.length, sockets.length));
      for (const [index, each] of answer.sites.entries()) sites[index]?.notePlanting(each, host);
      for (const [index, each] of answer.sockets.entries()) sockets[index]?.notePlanting(each);
      this.linkFault = answer.links.cause && describeCause(answer.links.cause);
    });
  }

  siteOf(path: string): PlacedSite | undefined {
    return this.sites.get(path)?.site;
  }

  linkTo(path: string): string | undefined {
    return this.linkFault ? undefined : this.links.get(this.sites.get(path)?.path ?? "");
  }

  async inspect(timeoutMs: number): Promise<Map<string, InspectedSite>> {
    await this.unlessFailed(async () => {
      const sites = [...new Set(this.sites.values())].filter(({ site }) => site);
      const sockets = [...this.sockets.values()].filter(({ variables }) => variables);
      const control = newToken();
      const order = {
        do: "inspect",
        paths: sites.map(({ path }) => path),
        sockets: sockets.map(({ kind }) => kind),
        control,
        timeoutS: timeoutMs / 1000,
      };
      const schema = sighting(sites.length, sockets.length);
      const seen = await this.session.order(order, schema, sockets.length * timeoutMs);
      for (const [index, each] of seen.sites.entries()) sites[index]?.noteSighting(each);
      for (const [index, each] of seen.sockets.entries())
        sockets[index]?.noteSighting(each, control);
    });
    return new Map(
      [...this.sites].map(([path, { site, inspection }]) => [path, { ...inspection, site }]),
    );
  }

  async remove(): Promise<string[]> {
    const warnings = await this.unlessFailed(() => clear(this.session, { do: "remove" }));
    await this.session.close();
    return warnings ?? (this.entry ? this.removeAnew() : []);
  }

  /** The keeper may have been killed, so a second one clears its entry, even after an interruption. */
  private removeAnew(): Promise<string[]> {
    return visitHost(this.via, { ...this.tools, signal: undefined }, (host, session) =>
      // Another host, or another container, has another journal.
      host.bootId === this.farHost.greeting?.bootId && !host.isContainer
        ? clear(session, { do: "sweep", ended: this.entry })
        : [UNCONFIRMED],
    ).catch((error) => [`${UNCONFIRMED} ${viaFailure(error)}`]);
  }

  /** After one failure, nothing more that the session says is believed. */
  private async unlessFailed<Outcome>(step: () => Promise<Outcome>): Promise<Outcome | undefined> {
    try {
      return this.farHost.failure ? undefined : await step();
    } catch (error) {
      this.farHost.failure = viaFailure(error);
      return undefined;
    }
  }
}
