import type { WitnessConfig } from "@fencewalk/core";
import type { ListenerFault, Trouble } from "../../model/listener.ts";
import {
  type Listener,
  listenerFault,
  listenerName,
  substitutesFor,
} from "../../model/listener.ts";
import { type ControlReply, portName } from "../protocol.ts";
import { hadLosses } from "../station.ts";
import { overloaded, type Watch } from "../watch.ts";
import type { RemoteWitness } from "./remote-witness.ts";
import { ControlError, restarted } from "./troubles.ts";

function asTrouble(error: unknown): ControlError {
  if (error instanceof ControlError) return error;
  throw error;
}

function missingPort(
  witness: WitnessConfig,
  listener: Listener,
  { listening, vacant }: ControlReply,
): ListenerFault | undefined {
  if (listening.includes(portName(listener))) return undefined;
  const { protocol, port, listed } = listener;
  const heard = substitutesFor(listener, witness).find((other) =>
    listening.includes(portName(other)),
  );
  if (heard && !listed && protocol !== "icmp" && vacant.includes(portName(listener))) {
    const detail = `Witness ${witness.name} may not listen on a port below 1024.`;
    const fix = "Give it CAP_NET_BIND_SERVICE, or list only its own ports under ports.";
    return { ...listenerFault({ detail, fix }, port, true), substitute: heard };
  }
  const detail = `Witness ${witness.name} does not listen on ${listenerName(listener)}.`;
  const fix =
    protocol === "icmp"
      ? "Run it on Linux, with python3 and CAP_NET_RAW, and without --no-icmp."
      : `Start it with ${port} under --${protocol}, or list only its own ports under ports.`;
  return listenerFault({ detail, fix }, port, heard !== undefined && !listed);
}

function unpingable({ name }: WitnessConfig): ListenerFault {
  const detail = `This process cannot ping witness ${name}, as the control would.`;
  const fix = "Run it on Linux, with python3 and CAP_NET_RAW.";
  return listenerFault({ detail, fix }, 0, true);
}

/** Asks the witness what it listens on. One that does not say is not probed. */
export async function watchRemotely(
  remote: RemoteWitness,
  canPing: () => Promise<boolean>,
): Promise<Watch> {
  const witness = remote.config;
  const [first, isPingable] = await Promise.all([remote.catchUp([]).catch(asTrouble), canPing()]);
  if (first instanceof ControlError) {
    const { detail, fix } = first;
    const faultOf = ({ port }: Listener): ListenerFault => listenerFault({ detail, fix }, port);
    return { witness, faultOf, trouble: () => ({ detail, fix }) };
  }
  let failure: Trouble | undefined;
  let wasOverloaded = false;
  remote.beginAudit();
  return {
    witness,
    faultOf: (listener) =>
      missingPort(witness, listener, first) ??
      (listener.protocol === "icmp" && !isPingable ? unpingable(witness) : undefined),
    trouble: () => failure ?? (wasOverloaded ? overloaded(witness) : undefined),
    catchUp: async (tokens) => {
      // A witness that does not answer is waited for once in an audit.
      if (failure) return;
      const reply = await remote.catchUp(tokens).catch(asTrouble);
      const fail = ({ detail, fix }: Trouble): void => {
        failure ??= { detail, fix };
      };
      if (reply instanceof ControlError) fail(reply);
      else if (reply.bookmark.epoch !== first.bookmark.epoch) fail(restarted(witness));
      else wasOverloaded ||= hadLosses(first.tally, reply.tally);
    },
    end: (tokens) => remote.endAudit(tokens),
  };
}
