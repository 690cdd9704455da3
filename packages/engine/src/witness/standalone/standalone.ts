import { createServer } from "node:net";
import { UsageError } from "@fencewalk/core";
import { addressesOf, allListeners, listenerName, type Post } from "../../model/listener.ts";
import { bindTrouble, isDispensable } from "../local-watch.ts";
import { type ControlReply, type ControlRequest, portName } from "../protocol.ts";
import { Station } from "../station.ts";
import { Registry } from "./registry.ts";

export const EVERY_ADDRESS = { address: "0.0.0.0", address6: "::" };

const NO_IPV6 = ["EAFNOSUPPORT", "EADDRNOTAVAIL"];

export interface StandalonePost extends Post {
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
  private readonly station: Station;
  private vacant: string[] = [];

  constructor(private readonly post: StandalonePost) {
    this.station = new Station({ ledger: this.registry, zones: post.zone ? [post.zone] : [] });
  }

  /**
   * Says what it has to do without, or throws a UsageError. It binds only once: trying again could
   * take a port from a server that is restarting, such as 22 from sshd.
   */
  async listen(): Promise<string[]> {
    const wanted = allListeners(this.post).filter(
      ({ protocol }) => protocol !== "icmp" || this.post.icmp,
    );
    const errors = await this.station.bind(wanted);
    this.vacant = wanted
      .filter((each) => errors.get(listenerName(each)) === "EACCES")
      .map(portName);
    const isDeaf = this.station.listening().every(({ protocol }) => protocol === "icmp");
    const notices = wanted.flatMap((listener) => {
      const code = errors.get(listenerName(listener));
      if (!code || (listener.host === EVERY_ADDRESS.address6 && NO_IPV6.includes(code))) return [];
      const { detail, fix } = bindTrouble(listener, code);
      if (!isDeaf && isDispensable(listener, code)) return `The witness ${detail} ${fix}`;
      const behindNat = " Behind NAT, leave the address out, to listen on all.";
      throw new UsageError(
        `The witness ${detail}\n  ${fix}${code === "EADDRNOTAVAIL" ? behindNat : ""}`,
      );
    });
    if (isDeaf)
      throw new UsageError("The witness has no port.\n  Give it one with --tcp or --udp.");
    return notices;
  }

  listening(): string[] {
    return this.station.listening().map(listenerName).sort();
  }

  /** Gives nothing if there is no room for the session or its tokens. */
  async exchange(request: ControlRequest): Promise<ControlReply | undefined> {
    const { registry, station, post } = this;
    const hasAddress = request.address ? await this.listensAt(request.address) : undefined;
    const session = registry.open(request.session);
    if (!session) return undefined;
    session.acknowledge(request.received);
    registry.release(session, request.release ?? []);
    if (!registry.expect(session, request.expect ?? [])) return undefined;
    if (request.end) registry.end(request.session);
    else await session.wait(request.waitMs ?? 0);
    const tally = station.tally(addressesOf(post));
    return {
      ...session.read(),
      listening: station.listening().map(portName),
      vacant: this.vacant,
      tally: { ...tally, dropped: tally.dropped + session.dropped },
      hasAddress,
    };
  }

  close(): void {
    this.station.close();
    this.registry.close();
  }

  private async listensAt(address: string): Promise<boolean> {
    const bound = this.post.address;
    return bound === EVERY_ADDRESS.address ? await isOwnAddress(address) : bound === address;
  }
}
