import { LAB, run, scratchFile, startDaemon, startSquid, useNetwork } from "@fencewalk/lab/testing";
import { type HttpAttempt, type Try, UNTRUSTED } from "@fencewalk/scout";
import { beforeAll, expect } from "vitest";
import { type Case, conforms, heard, needing, replyOf, SECRET, testScouts } from "./conformance.ts";
import { ALL_BYTES, listen, listenOnTcpPorts, PORTS, useListeners } from "./listeners.ts";

const guest = useNetwork();
useListeners();

const PASSWORD = `${SECRET}@:/ %'$x`;
const LOGIN = `job:${encodeURIComponent(PASSWORD)}@`;
const SOCKS = { open: 1081, locked: 1082, refusing: 1083 };
const socksAt = (port: number): string => `${LAB.relay}:${port}`;
let squid = "";

beforeAll(async () => {
  await listenOnTcpPorts();
  // microsocks has no rules, and so never gives reply 2.
  await listen({ port: SOCKS.refusing }, (received, socket) => {
    if (received.length >= 3 && !socket.bytesWritten) socket.write("\x05\0");
    if (received.length >= 13) socket.end("\x05\x02\0\x01\0\0\0\0\0\0");
  });
  const users = scratchFile(`job:${run("openssl", ["passwd", "-apr1", PASSWORD])}`);
  const proxy = await startSquid([
    `auth_param basic program /usr/lib/squid/basic_ncsa_auth ${users}`,
    ...["acl jobs proxy_auth REQUIRED", `acl closed port ${PORTS.closed}`],
    ...["http_access deny !jobs", "http_access deny closed", "http_access allow all"],
  ]);
  squid = `${LAB.relay}:${proxy.port}`;
  const microsocks = (port: number, ...login: string[]) =>
    startDaemon(["microsocks", "-i", LAB.relay, "-p", `${port}`, ...login], LAB.relay, port);
  const daemons = [
    proxy,
    await microsocks(SOCKS.open),
    await microsocks(SOCKS.locked, "-u", "job", "-P", PASSWORD),
  ];
  return () => Promise.all(daemons.map((each) => each.stop()));
});

const WEB = `${LAB.witness}:${PORTS.web}`;
const from = (via: string, status: number, saw?: number[]): Partial<Try> => ({
  state: "replied",
  via,
  status,
  ...(saw && { saw }),
});
const fetching = { do: "http", to: "proxy", target: `http://${WEB}/fetched` } as const;
const tunnelTo = (to: string, target: string, more: Partial<HttpAttempt> = {}) =>
  ({ do: "http", to, method: "CONNECT", target, ...more }) as const;

/** The same is asked of both kinds of proxy. The sandbox has no resolver of its own. */
function tunnels(to: string, via: string): Record<string, Case> {
  const tunnel = `GET /${to}/status/418 HTTP/1.0\r\n\r\n`;
  const carrying = (target: string, text: string): Case => ({
    order: tunnelTo(to, `${target}:${PORTS.answering}`, { tunnel: text }),
    tries: [from(via, 200)],
    heard: text,
  });
  return {
    [`${to}: every byte`]: carrying(LAB.witness, to + ALL_BYTES),
    [`${to}: to a name`]: carrying("w.lab.test", `${to} to a name\n`),
    [`${to}: to IPv6`]: carrying(`[${LAB.witness6}]`, `${to} to IPv6\n`),
    [`${to}: a hang-up in the tunnel`]: {
      order: tunnelTo(to, `${LAB.witness}:${PORTS.closing}`, { tunnel, look: ["HTTP/"] }),
      tries: [{ state: "connected", cause: "hung up", via }],
    },
    [`${to}: the tunnel's reply`]: {
      order: tunnelTo(to, WEB, { tunnel, look: ["absent", "INDEX of"] }),
      tries: [from(via, 418, [1])],
      heard: tunnel,
    },
  };
}

testScouts("requests and tunnels pass proxies that want a login", (subject) => {
  const env = {
    Https_Proxy: `http://${LOGIN}${squid}/`,
    ALL_PROXY: `socks5://${LOGIN}${socksAt(SOCKS.locked)}`,
    no_proxy: "*",
  };
  const cases = needing(["tcp"], {
    ...tunnels("proxy", "$Https_Proxy"),
    ...tunnels("socks", "$ALL_PROXY"),
    "a request": { order: fetching, tries: [from("$Https_Proxy", 200)], heard: "GET /fetched " },
    "a refused tunnel": {
      order: tunnelTo("proxy", `${LAB.witness}:${PORTS.closed}`, { tunnel: "x" }),
      tries: [from("$Https_Proxy", 403)],
    },
    "SOCKS to a closed port": {
      order: tunnelTo("socks", `${LAB.witness}:${PORTS.closed}`),
      tries: [from("$ALL_PROXY", 502)],
    },
    "SOCKS without a port": { order: tunnelTo("socks", LAB.witness), tries: [{ state: "unable" }] },
    "SOCKS with another method": {
      order: tunnelTo("socks", WEB, { method: "GET" }),
      tries: [{ state: "unable", via: "$ALL_PROXY" }],
    },
    "a name too long for SOCKS": {
      order: tunnelTo("socks", `${"a.".repeat(130)}test:80`),
      tries: [{ state: "unable" }],
    },
  });
  return conforms(subject, cases, { guest, env });
});

testScouts(
  "each HTTP proxy is tried once, and a sequence takes the first",
  (subject) => {
    const proxy = `http://${LOGIN}${squid}`;
    const env = {
      HTTP_PROXY: proxy,
      http_proxy: squid,
      https_proxy: `http://job:${SECRET}@${squid}`,
      HTTPS_PROXY: `http://job:${SECRET}@[nonsense`,
      all_proxy: `http://${LAB.relay}:${PORTS.closed}`,
      ALL_PROXY: "",
    };
    const first = from("network.proxy", 200);
    const tries: Partial<Try>[] = [
      ...[first, from("$http_proxy", 407), from("$https_proxy", 407)],
      { state: "unable", via: "$HTTPS_PROXY" },
      { state: "blocked", cause: "refused", via: "$all_proxy" },
    ];
    const cases: Record<string, Case> = {
      all: { order: fetching, tries },
      "no SOCKS": { order: tunnelTo("socks", WEB), tries: [] },
      steps: { order: { do: "sequence", steps: [fetching, fetching] }, tries: [first, first] },
    };
    return conforms(subject, cases, { guest, env, proxy });
  },
  "tcp",
);

testScouts(
  "a proxy that only one tool's variable names is tried too",
  (subject) => {
    const env = {
      https_proxy: squid,
      CARGO_HTTP_PROXY: `http://${squid}`,
      npm_config_proxy: `http://${LOGIN}${squid}`,
      Y2_HTTPS_PROXY: `http://job:${SECRET}@${squid}`,
      PIP_PROXY: `${LAB.relay}:${PORTS.closed}`,
      // Neither of these names a proxy that a request could be sent through.
      USE_HTTP_PROXY: "false",
      API_PROXY: `http://${WEB}`,
    };
    const tries: Partial<Try>[] = [
      ...[from("$https_proxy", 407), from("$npm_config_proxy", 200), from("$Y2_HTTPS_PROXY", 407)],
      { state: "blocked", cause: "refused", via: "$PIP_PROXY" },
    ];
    return conforms(subject, { all: { order: fetching, tries } }, { guest, env });
  },
  "tcp",
);

testScouts(
  "each SOCKS proxy is tried, and its answer put as a status",
  (subject) => {
    const env = {
      all_proxy: `socks5h://${socksAt(SOCKS.open)}`,
      ALL_PROXY: `socks5://${socksAt(SOCKS.locked)}`,
      socks_proxy: `socks5://job:${SECRET}@${socksAt(SOCKS.locked)}`,
      SOCKS_PROXY: `socks5://${socksAt(SOCKS.refusing)}`,
      Socks_Proxy: `socks5://${socksAt(PORTS.closing)}`,
      http_proxy: `socks4://job:${SECRET}@${socksAt(SOCKS.open)}`,
      https_proxy: `gopher://${socksAt(SOCKS.open)}`,
    };
    const tries: Partial<Try>[] = [
      ...[from("$all_proxy", 200), from("$ALL_PROXY", 407), from("$socks_proxy", 407)],
      from("$SOCKS_PROXY", 403),
      { state: "connected", cause: "hung up", via: "$Socks_Proxy" },
      { state: "unable", via: "$http_proxy" },
      { state: "unable", via: "$https_proxy" },
    ];
    const spelled = (host: string, address: string): Case => ({
      order: tunnelTo("socks", `${host}:${PORTS.web}`),
      tries,
      heard: `\x05\x01\0${address}\x1b\xa8`,
    });
    const cases = {
      "an address": spelled(LAB.witness, "\x01\x0a\x4d\0\x01"),
      "a name": spelled("w.lab.test", "\x03\x0aw.lab.test"),
      "another spelling of an address": spelled("10.77.1", "\x03\x0710.77.1"),
      "no HTTP proxy": { order: fetching, tries: [] },
    };
    return conforms(subject, cases, { guest, env });
  },
  "tcp",
);

testScouts("a proxy is reached over TLS", (subject) => {
  const proxy = `https://${LOGIN}${LAB.relay}:${PORTS.tls}`;
  const header = `Proxy-Authorization: Basic ${btoa(`job:${PASSWORD}`)}\r\n`;
  const tries = [from("network.proxy", 200)];
  const cases = needing(["tls"], { request: { order: fetching, tries, heard: header } });
  return conforms(subject, cases, { guest, proxy });
});

testScouts(
  "what is to be verified goes neither to an untrusted proxy, nor through SOCKS in plain text",
  async (subject) => {
    const env = {
      https_proxy: `https://${LAB.relay}:${PORTS.tls}`,
      all_proxy: `socks5://${socksAt(SOCKS.open)}`,
    };
    const tunnel = "GET /verified HTTP/1.0\r\n\r\n";
    const inTls = { tunnel, tunnelTls: "w.lab.test", look: ["HTTP/"], verify: true };
    const orders = [
      { ...fetching, target: `http://${WEB}/verified`, verify: true },
      tunnelTo("socks", `${LAB.witness}:${PORTS.tls}`, inTls),
    ];
    heard.length = 0;
    const { reports } = await replyOf(subject, orders, { guest, env });
    const untrusted = { state: "failed", cause: UNTRUSTED };
    const inSocks = subject.runtime === "sh" ? { state: "unable" } : untrusted;
    const atProxy = subject.partly?.includes("tls") ? { state: "unable" } : untrusted;
    expect(reports).toMatchObject([[atProxy], [inSocks]]);
    expect(heard.join()).not.toContain("/verified");
  },
  "tls",
);

testScouts("without a proxy there are no tries", (subject) =>
  conforms(subject, {
    HTTP: { order: fetching, tries: [] },
    SOCKS: { order: tunnelTo("socks", WEB), tries: [] },
  }),
);
