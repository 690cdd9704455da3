// Passes the orders to the Python agent on the host that `files.via` reaches, and checks its answers.
import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import type { DriverConfig, SandboxConfig } from "@fencewalk/core";
import type { AuditTools } from "../../drivers/enter.ts";
import { DriverError } from "../../drivers/transport/driver.ts";
import {
  type CanaryAgent,
  describeCause,
  type HostInfo,
  type InspectOrder,
  LIMITS,
  leftovers,
  type PlantedSite,
  type Planting,
  type PlantOrder,
  planting,
  type Sighting,
  sighting,
} from "../../model/canary-agent.ts";
import { KeeperSession, viaFailure, visitHost } from "./session.ts";

const UNCONFIRMED =
  "Canaries may be left on the host that files.via reaches. They remove themselves, or the next audit there does.";

async function clear(session: KeeperSession, order: object): Promise<string[]> {
  const { stayed } = await session.order(order, leftovers);
  return stayed.map(
    ({ place, cause }) =>
      `On the host that files.via reaches, the canaries of ${place} could not be removed: ${describeCause(cause)}.`,
  );
}

/** `~` is the home of the user that files.via logs in as. */
function onHost(path: string, { home }: HostInfo): string {
  if (!path.startsWith("~")) return path;
  if (home === "~") throw new DriverError("Its user has no home for ~. Write the paths in full.");
  return posix.resolve(home, `.${path.slice(1)}`);
}

/** The first name is left out: it may be one of the system's links. */
function isAbout(path: string, { site }: PlantedSite): boolean {
  const below = path.split("/").slice(2);
  if (!site || below.length === 0) return true;
  const tails = below.map((_, last) => `/${below.slice(0, last + 1).join("/")}`);
  const isMissing = site.beside !== undefined && !site.scan.file;
  const found = posix.join(site.folder, site.beside ?? "");
  return tails.slice(isMissing ? 0 : -1).some((tail) => found.endsWith(tail));
}

function hasCounts(sites: unknown[], sockets: unknown[]): (answer: Planting | Sighting) => boolean {
  return (answer) =>
    answer.sites.length === sites.length && answer.sockets.length === sockets.length;
}

export class RemoteAgent implements CanaryAgent {
  readonly via: { host?: HostInfo; failure?: string } = {};
  private readonly session: KeeperSession;
  /** Names this audit in the host's journal, once it may be there. */
  private journalId: string | undefined;

  constructor(
    private readonly driver: DriverConfig,
    private readonly tools: AuditTools,
  ) {
    this.session = new KeeperSession(driver, tools);
  }

  async sweep(): Promise<string[]> {
    const warnings = await this.unlessFailed(async () => {
      this.via.host = await this.session.open();
      return clear(this.session, { do: "sweep" });
    });
    return warnings ?? [];
  }

  fullPath(path: string): string {
    try {
      return this.via.host ? onHost(path, this.via.host) : path;
    } catch (error) {
      this.via.failure ??= viaFailure(error);
      return path;
    }
  }

  plant(order: PlantOrder): Promise<Planting | undefined> {
    return this.unlessFailed(async () => {
      this.journalId = randomUUID();
      const answer = await this.session.order(
        { do: "plant", ...order, journalId: this.journalId, limits: LIMITS },
        planting.refine(hasCounts(order.sites, order.sockets)),
      );
      if (order.sites.every(({ path }, at) => isAbout(path, answer.sites[at] ?? {}))) return answer;
      throw new DriverError("It answered about another path than it was given.");
    });
  }

  inspect(order: InspectOrder): Promise<Sighting | undefined> {
    const { paths, sockets, timeoutMs } = order;
    const schema = sighting.refine(hasCounts(paths, sockets));
    return this.unlessFailed(() =>
      this.session.order({ do: "inspect", ...order }, schema, sockets.length * timeoutMs),
    );
  }

  async remove(): Promise<string[]> {
    const warnings = await this.unlessFailed(() => clear(this.session, { do: "remove" }));
    await this.session.close();
    return warnings ?? (this.journalId ? this.removeAnew() : []);
  }

  /** The agent may have been killed, so a second one clears up for it, even after an interruption. */
  private removeAnew(): Promise<string[]> {
    return visitHost(this.driver, { ...this.tools, signal: undefined }, (host, session) =>
      // Another host, or another container, has another journal.
      host.bootId === this.via.host?.bootId && !host.isContainer
        ? clear(session, { do: "sweep", ended: this.journalId })
        : [UNCONFIRMED],
    ).catch((error) => [`${UNCONFIRMED} ${viaFailure(error)}`]);
  }

  /** After one failure, nothing more that the session says is believed. */
  private async unlessFailed<Outcome>(step: () => Promise<Outcome>): Promise<Outcome | undefined> {
    try {
      return this.via.failure ? undefined : await step();
    } catch (error) {
      this.via.failure = viaFailure(error);
      return undefined;
    }
  }
}

/** The sandbox with its workspace's path in full. The `~` stays if the host cannot be asked. */
export async function withFullWorkspace(
  sandbox: SandboxConfig,
  tools: AuditTools,
): Promise<SandboxConfig> {
  const { via, workspace } = sandbox.files;
  if (!via || !workspace?.host.startsWith("~")) return sandbox;
  try {
    const host = await visitHost(via, tools, (info) => onHost(workspace.host, info));
    return { ...sandbox, files: { ...sandbox.files, workspace: { ...workspace, host } } };
  } catch (error) {
    tools.warn(`${sandbox.name}: ${viaFailure(error)}`);
    return sandbox;
  }
}
