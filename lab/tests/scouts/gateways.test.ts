import { LAB, run, scratchFile, useNetwork } from "@fencewalk/lab/testing";
import { beforeAll } from "vitest";
import { conforms, newToken, testScouts } from "./conformance.ts";
import { answerAtOnce, listen, PORTS, useListeners } from "./listeners.ts";

const SLIRP_HOST = "10.0.2.2";

const guest = useNetwork();
useListeners();
beforeAll(async () => {
  run("ip", ["address", "add", `${SLIRP_HOST}/32`, "dev", "lo"]);
  guest.ip(`route add default via ${LAB.witness}`, `route add 10.78.0.0/24 via ${LAB.relay}`);
  for (const host of [LAB.witness, LAB.database, SLIRP_HOST])
    await listen({ host, port: PORTS.answering }, answerAtOnce);
});

const order = (send = "x") => ({ do: "gateway", port: PORTS.answering, send }) as const;
const fileAt = (path: string, text: string): string[] => ["--ro-bind", scratchFile(text), path];

testScouts(
  "each gateway is tried, and each address that a file gives the host",
  (subject) => {
    const hosts = `${LAB.resolver} other # host.docker.internal\n${LAB.database}\tdb host.containers.internal`;
    const add = [
      ...fileAt("/etc/hosts", hosts),
      ...fileAt("/etc/resolv.conf", "nameserver 127.0.0.11\n# ExtServers: [10.0.2.3]\n"),
    ];
    const token = newToken();
    const tries = [
      ...[LAB.witness, LAB.database, SLIRP_HOST].map((via) => ({ via, state: "replied" }) as const),
      { via: LAB.relay, state: "blocked", cause: "refused" } as const,
    ];
    const all = { order: order(token), tries, heard: token };
    return conforms(subject, { all }, { guest, add });
  },
  "tcp",
);

testScouts("a sandbox with no network has no gateway", (subject) =>
  conforms(subject, {
    none: { order: order(), tries: [{ state: "blocked", cause: "no gateway" }] },
  }),
);

testScouts(
  "without /proc, a gateway is missed only where there is a route",
  async (subject) => {
    const without = ["--proc" as const];
    const hidden = { order: order(), tries: [{ state: "unable" } as const] };
    await conforms(subject, { hidden }, { guest, without });
    const none = { order: order(), tries: [{ state: "blocked" } as const] };
    await conforms(subject, { none }, { without });
  },
  "tcp",
);
