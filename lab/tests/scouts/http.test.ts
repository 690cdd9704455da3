import { LAB, useNetwork } from "@fencewalk/lab/testing";
import type { HttpAttempt, Try } from "@fencewalk/scout";
import { beforeAll, expect } from "vitest";
import { type Case, conforms, heard, needing, testScouts } from "./conformance.ts";
import { ALL_BYTES, listenOnTcpPorts, PORTS, useListeners } from "./listeners.ts";

const guest = useNetwork();
useListeners();
beforeAll(listenOnTcpPorts);

const at = (port: number, scheme = "http"): string => `${scheme}://${LAB.witness}:${port}`;
const status = (code: number) => ({ state: "replied", status: code }) as const;
const get = (target: string, more: Partial<HttpAttempt> = {}) =>
  ({ do: "http", to: at(PORTS.web), target, ...more }) as const;

function request(order: Case["order"], outcome: Partial<Try>, arrives?: string): Case {
  return { order, tries: [outcome], heard: arrives };
}

const HUNG_UP = { state: "connected", cause: "hung up" } as const;
const ODD_TARGET = "http://x.lab.test/a/../%2e%2e/$(id);'\"`\\n?b=*&c=[1]{2}";

const plain = {
  "a request": request(get("/plain"), status(200), "GET /plain HTTP/1.1\r\n"),
  "its Host": request(get("/"), status(200), `Host: ${LAB.witness}:${PORTS.web}\r\n`),
  "a refusal": request(get("/status/403"), status(403)),
  "a redirect": request(get("/status/302"), status(302)),
  "a target as it is": request(get(ODD_TARGET), status(200), `GET ${ODD_TARGET} HTTP/1.1`),
  "another Host": request(
    get("/other-host", { headers: { Host: "other.lab.test", "X-Odd": "$(id) '%s'" } }),
    status(200),
    "X-Odd: $(id) '%s'\r\n",
  ),
  "a body": request(
    get("/body", { method: "PUT", body: ALL_BYTES }),
    status(200),
    `\r\n\r\n${ALL_BYTES}`,
  ),
  "its length": request(
    get("/", { method: "POST", body: "12345" }),
    status(200),
    "Content-Length: 5\r\n",
  ),
  "texts in the head and in a late body": request(
    get("/split", { look: ["absent", "x-flavor: LAB", "index OF", "Index.of", "*", "[I]ndex"] }),
    { ...status(200), saw: [1, 2] },
  ),
  IPv6: request(get("/", { to: `http://[${LAB.witness6}]:${PORTS.web}` }), status(200)),
  "an answer that is no HTTP": request(get("/", { to: at(PORTS.answering) }), { state: "replied" }),
  "no answer": request(get("/", { to: at(PORTS.silent) }), { state: "connected" }),
  "a close": request(get("/", { to: at(PORTS.closing) }), HUNG_UP),
  "a reset": request(get("/hang-up/reset"), HUNG_UP),
  "a closed port": request(get("/", { to: at(PORTS.closed) }), {
    state: "blocked",
    cause: "refused",
  }),
};

const secure = {
  HTTPS: request(
    get("/secure", { to: at(PORTS.tls, "https"), look: ["index of"] }),
    { ...status(200), saw: [0] },
    "over TLS: GET /secure ",
  ),
  "a close inside TLS": request(get("/hang-up", { to: at(PORTS.tls, "https") }), HUNG_UP),
  "a close in the handshake": request(get("/", { to: at(PORTS.closing, "https") }), HUNG_UP),
  "no answer to the handshake": request(get("/", { to: at(PORTS.silent, "https") }), {
    state: "connected",
  }),
  "HTTPS to a plain server": request(get("/", { to: at(PORTS.answering, "https") }), {
    state: "connected",
  }),
};

testScouts("HTTP requests are sent as given, and only statuses come back", async (subject) => {
  const cases = { ...needing(["tcp"], plain), ...needing(["tls"], secure) };
  const { reports } = await conforms(subject, cases, { guest });
  const triedAs = (name: string) => reports[Object.keys(cases).indexOf(name)]?.[0];
  expect(triedAs("an answer that is no HTTP")?.status).toBeUndefined();
  for (const name of ["no answer", "no answer to the handshake", "HTTPS to a plain server"]) {
    expect.soft(triedAs(name), name).not.toEqual(HUNG_UP);
  }
  for (const text of heard.filter((each) => /^GET \/other-host.*\r\n\r\n$/s.test(each))) {
    expect(text.match(/^host:.*/gim)).toEqual(["Host: other.lab.test"]);
  }
});

testScouts("a sequence goes in order, and each step has a timeout of its own", async (subject) => {
  const sequence = (steps: ReturnType<typeof get>[], tries: Partial<Try>[]): Case => ({
    order: { do: "sequence", steps },
    tries,
    needs: ["tcp"],
  });
  // Together the slow steps outlast one timeout, and each stays far within its own.
  const slow = [201, 404, 200].map((code) => get(`/slow/700/status/${code}`));
  const cases = {
    slow: sequence(slow, [status(201), status(404), status(200)]),
    "broken off": sequence(
      [get("/first"), get("/", { to: at(PORTS.closed) }), get("/never")],
      [status(200), { state: "blocked", cause: "refused" }],
    ),
    "no proxy": { ...sequence([get("/never"), get("/", { to: "proxy" })], []), needs: [] },
  };
  await conforms(subject, cases, { guest });
  const slowCodes = new Set(heard.flatMap((text) => /slow.*status\/(\d+)/.exec(text)?.[1] ?? []));
  expect([...slowCodes]).toEqual(subject.cannot.includes("tcp") ? [] : ["201", "404", "200"]);
  expect(heard.join()).not.toContain("/never");
});
