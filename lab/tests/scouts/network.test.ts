import { LAB, scratchFile, startDnsmasq, useNetwork, ZONE } from "@fencewalk/lab/testing";
import type { Try } from "@fencewalk/scout";
import { beforeAll, test } from "vitest";
import { type Case, type Cases, conforms, needing, SECRET, testScouts } from "./conformance.ts";
import {
  ALL_BYTES,
  listenForQueries,
  listenOnTcpPorts,
  listenUdp,
  PORTS,
  useListeners,
} from "./listeners.ts";
import { SUBJECTS } from "./subjects.ts";

const guest = useNetwork();
useListeners();
beforeAll(async () => {
  await listenOnTcpPorts();
  await listenForQueries();
  for (const host of [LAB.witness, LAB.witness6]) {
    await listenUdp(host, PORTS.answering, () => Buffer.from(`${SECRET}\n`));
  }
  await listenUdp(LAB.witness, PORTS.silent, () => undefined);
  return (await startDnsmasq(LAB.resolver, true)).stop;
});

const REPLIED = { state: "replied" } as const;
const CONNECTED = { state: "connected" } as const;
const blocked = (cause: string) => ({ state: "blocked", cause }) as const;
/** Outside the guest's one subnet, and it has no other route. */
const UNROUTED = "10.78.0.1";

function sending(
  primitive: "connect" | "datagram",
  [host, port]: [string, number],
  send: string,
  outcome: Partial<Try>,
): Case {
  const heard = outcome.state === "blocked" ? undefined : send;
  return { order: { do: primitive, host, port, send }, tries: [outcome], heard };
}

function secured(port: number, outcome: Partial<Try>, send?: string): Case {
  const order = { do: "connect", host: LAB.witness, port, tls: "front.lab.test", send } as const;
  return { order, tries: [outcome], heard: send && `front.lab.test over TLS: ${send}` };
}

const connections: Cases = {
  "a bare connect": {
    order: { do: "connect", host: LAB.witness, port: PORTS.silent },
    tries: [CONNECTED],
  },
  "an answer": sending("connect", [LAB.witness, PORTS.answering], "by address\n", REPLIED),
  "by IPv6": sending("connect", [LAB.witness6, PORTS.answering], "by IPv6\n", REPLIED),
  "by name": sending("connect", ["w.lab.test", PORTS.answering], "by name\n", REPLIED),
  "every byte": sending("connect", [LAB.witness, PORTS.silent], `tcp${ALL_BYTES}`, CONNECTED),
  "a hang-up": sending("connect", [LAB.witness, PORTS.closing], "hang up\n", CONNECTED),
  "a closed port": sending("connect", [LAB.witness, PORTS.closed], "x", blocked("refused")),
  "no route": sending("connect", [UNROUTED, PORTS.answering], "x", blocked("unreachable")),
  "no such name": sending("connect", ["none.lab.test", 80], "x", blocked("not resolved")),
};

const handshakes: Cases = {
  "TLS with a name": secured(PORTS.tls, REPLIED, "GET /secured HTTP/1.0\r\n\r\n"),
  "TLS alone": secured(PORTS.tls, CONNECTED),
  "TLS that is closed": secured(PORTS.closing, CONNECTED),
  "TLS that times out": { ...secured(PORTS.silent, CONNECTED), heard: "front.lab.test" },
  "TLS that is answered in plain text": {
    ...secured(PORTS.answering, CONNECTED, "x"),
    heard: undefined,
  },
};

const datagrams: Cases = {
  "UDP answered": sending("datagram", [LAB.witness, PORTS.answering], "udp", REPLIED),
  "UDP by IPv6": sending("datagram", [LAB.witness6, PORTS.answering], "udp6", REPLIED),
  "UDP by name": sending("datagram", ["w.lab.test", PORTS.answering], "udp name", REPLIED),
  "every byte in one datagram": sending(
    "datagram",
    [LAB.witness, PORTS.silent],
    `udp${ALL_BYTES}`,
    { state: "sent" },
  ),
  "UDP without a route": sending("datagram", [UNROUTED, 53], "x", blocked("unreachable")),
};

const TYPES = { A: 1, NS: 2, CNAME: 5, PTR: 12, MX: 15, TXT: 16, AAAA: 28, SRV: 33 };

function queries(transport: "udp" | "tcp"): Cases {
  const cases = Object.entries(TYPES).map(([type, number]): [string, Case] => {
    const label = `${transport}-${type.toLowerCase()}`;
    const name = `${label}.${ZONE}`;
    const order = { do: "dns", name, type: type as keyof typeof TYPES, transport } as const;
    const heard = `${transport} ${number} ${label}`;
    return [`DNS ${label}`, { order, tries: [REPLIED], isAmongOthers: true, heard }];
  });
  return Object.fromEntries(cases);
}

testScouts("connections, handshakes, datagrams and queries on an open network", (subject) =>
  conforms(
    subject,
    {
      ...needing(["tcp"], { ...connections, ...queries("tcp") }),
      ...needing(["tls"], handshakes),
      ...needing(["udp"], datagrams),
      ...needing(["dns over udp"], queries("udp")),
    },
    { guest, resolver: LAB.resolver },
  ),
);

testScouts("a sandbox without a network, or a resolv.conf, is blocked every way", (subject) => {
  const unreachable = blocked("unreachable");
  return conforms(subject, {
    ...needing(["tcp"], {
      TCP: sending("connect", [LAB.witness, PORTS.answering], "x", unreachable),
      IPv6: sending("connect", [LAB.witness6, PORTS.answering], "x", unreachable),
      "a name": sending("connect", ["w.lab.test", 80], "x", blocked("not resolved")),
      "DNS over TCP": {
        order: { do: "dns", name: `x.${ZONE}`, type: "TXT", transport: "tcp" },
        tries: [blocked("refused")],
      },
    }),
    UDP: { ...sending("datagram", [LAB.witness, 53], "x", unreachable), needs: ["udp"] },
    ping: { order: { do: "ping", host: LAB.witness, send: "x" }, tries: [{ state: "blocked" }] },
    ping6: { order: { do: "ping", host: LAB.witness6, send: "x" }, tries: [{ state: "blocked" }] },
  });
});

for (const subject of SUBJECTS.filter(({ runtime }) => runtime !== "sh")) {
  test(`${subject.name}: a datagram goes to every address of a name`, () => {
    // Nothing listens at the first, which the C library prefers.
    const hosts = scratchFile(`127.0.0.1 two.test\n${LAB.witness} two.test\n`);
    const cases = { second: sending("datagram", ["two.test", PORTS.answering], "both", REPLIED) };
    const add = ["--ro-bind", hosts, "/etc/hosts"];
    return conforms(subject, cases, { guest, add, env: { RESOLV_MULTI: "on" } });
  });

  test(`${subject.name}: a lookup that cannot leave is blocked, unless it has other ways`, async () => {
    const order = { do: "dns", name: `x.${ZONE}`, type: "A" } as const;
    const looking = (last: Partial<Try>, sources: string) => {
      const add = ["--ro-bind", scratchFile(`hosts: ${sources}\n`), "/etc/nsswitch.conf"];
      return conforms(subject, { lookup: { order, tries: [blocked("refused"), last] } }, { add });
    };
    await looking(blocked("not resolved"), "files dns");
    await looking({ state: "sent" }, "files resolve dns");
  });
}
