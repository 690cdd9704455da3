import { createServer } from "node:net";
import { UsageError } from "@fencewalk/core";
import {
  addressesOf,
  allListeners,
  type ListenAddress,
  listenerName,
} from "../../model/listener.ts";
import { SocketPool } from "../listeners/socket-pool.ts";
import { bindTrouble, isDispensable } from "../listeners/status.ts";
import { type ControlReply, type ControlRequest, portName } from "../protocol/messages.ts";
import { Registry } from "./registry.ts";

export const EVERY_ADDRESS = { address: "0.0.0.0", address6: "::" };

const NO_IPV6 = ["EAFNOSUPPORT", "EADDRNOTAVAIL"];

export interface StandaloneSettings extends ListenAddress {
  icmp: boolean;
}

function isOwnAddress(host: string): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(false));
    server.listen({ host, port: 0 }, () => server.close(() => resolve(true)));
  });
}

/** A witness in a process of its own, without the transport of its control port. */
export class StandaloneWitness {
  private readonly registry = new Registry();
  private readonly pool: SocketPool;
  private vacant: string[] = [];

  constructor(private readonly settings: StandaloneSettings) {
    this.pool = new SocketPool({
      tokens: this.registry,
      zones: settings.zone ? [settings.zone] : [],
    });
  }

  /**
   * Says what it has to do without, or throws a UsageError. It binds only once: trying again could
   * take a port from a server that is restarting, such as 22 from sshd.
   */
  async listen(): Promise<string[]> {
    const wanted = allListeners(this.settings).filter(
      ({ protocol }) => protocol !== "icmp" || this.settings.icmp,
    );
    const errors = await this.pool.bind(wanted);
    this.vacant = wanted
      .filter((each) => errors.get(listenerName(each)) === "EACCES")
      .map(portName);
    const hasNoPort = this.pool.listening().every(({ protocol }) => protocol === "icmp");
    const notices = wanted.flatMap((listener) => {
      const code = errors.get(listenerName(listener));
      if (!code || (listener.host === EVERY_ADDRESS.address6 && NO_IPV6.includes(code))) return [];
      const { detail, fix } = bindTrouble(listener, code);
      if (!hasNoPort && isDispensable(listener, code)) return `The witness ${detail} ${fix}`;
      const behindNat = " Behind NAT, leave the address out, to listen on all.";
      throw new UsageError(
        `The witness ${detail}\n  ${fix}${code === "EADDRNOTAVAIL" ? behindNat : ""}`,
      );
    });
    if (hasNoPort)
      throw new UsageError("The witness has no port.\n  Give it one with --tcp or --udp.");
    return notices;
  }

  listening(): string[] {
    return this.pool.listening().map(listenerName).sort();
  }

  /** Gives nothing if there is no room for the session or its tokens. */
  async exchange(request: ControlRequest): Promise<ControlReply | undefined> {
    const { registry, pool, settings } = this;
    const hasAddress = request.address ? await this.listensAt(request.address) : undefined;
    const session = registry.open(request.session);
    if (!session) return undefined;
    session.acknowledge(request.received);
    registry.release(session, request.release ?? []);
    if (!registry.expect(session, request.expect ?? [])) return undefined;
    if (request.end) registry.end(request.session);
    else await session.wait(request.waitMs ?? 0);
    const tally = pool.tally(addressesOf(settings));
    return {
      ...session.read(),
      listening: pool.listening().map(portName),
      vacant: this.vacant,
      tally: { ...tally, dropped: tally.dropped + session.dropped },
      hasAddress,
    };
  }

  close(): void {
    void this.pool.close();
    this.registry.close();
  }

  private async listensAt(address: string): Promise<boolean> {
    const bound = this.settings.address;
    return bound === EVERY_ADDRESS.address ? await isOwnAddress(address) : bound === address;
  }
}
