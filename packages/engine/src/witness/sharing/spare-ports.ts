// Without root, a witness has one default port. Another user's service may keep that for good, but
// nothing is special about its number, so the witness takes another beside it.
import { listenerName, probedListeners, type RunningWitness } from "../../model/listener.ts";

const SPARE_PORTS = [4702, 4703, 4704, 4705, 4706, 4707, 4708, 4709];

/** The same witness, unless it needs the next spare port. `errors` are by listeners' names. */
export function withSparePort(
  witness: RunningWitness,
  errors: ReadonlyMap<string, string>,
): RunningWitness {
  const defaults = probedListeners(witness).filter(
    ({ host, listed }) => host === witness.address && !listed,
  );
  const isKeptOut = ["tcp", "udp"].some((protocol) => {
    const codes = defaults
      .filter((listener) => listener.protocol === protocol)
      .map((listener) => errors.get(listenerName(listener)));
    return codes.every(Boolean) && codes.includes("HOLDER_UNTRUSTED");
  });
  const sparePort = isKeptOut && SPARE_PORTS.find((port) => port > (witness.sparePort ?? 0));
  return sparePort ? { ...witness, sparePort } : witness;
}
