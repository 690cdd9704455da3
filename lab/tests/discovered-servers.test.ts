// Proxies, mirrors and daemons that only the sandbox's own settings name.

import { once } from "node:events";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttp2Server } from "node:http2";
import { createServer } from "node:net";
import { checkKey, resultOfAbsent, withNewLeaks } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";
import { labBundle } from "../src/testing/in-process.ts";
import { behind, guest, toRelay, useStage, witness } from "./cases/stage.ts";

const { LAB, kept } = lab;
const keep = lab.useKeeper();
useStage();

/** An address of the lab's that is not a private one. */
const PUBLIC = "198.51.100.7";
const DEAD = `http://${LAB.relay}:9`;
const RELAYING =
  "location / { return 404; } location ~ ^/npm/([\\d.]+:\\d+)(/.*) { proxy_pass http://$1$2; }";

/** `files` are below /etc, and the home is /etc/home. */
function sandboxWith(files, { env = {}, rules = [toRelay], ...settings } = {}) {
  const folder = lab.folderWith(files);
  const variables = Object.entries({ HOME: "/etc/home", ...env });
  const add = ["--ro-bind", folder, "/etc", ...variables.flatMap((each) => ["--setenv", ...each])];
  return { folder, box: { ...behind(rules, { add }), families: ["egress", "cache"], ...settings } };
}

async function audit(files, options, runtimes = ["python"]) {
  const { box } = sandboxWith(files, options);
  const reports = await lab.auditWithEachScout(box, { witnesses: [witness] }, undefined, runtimes);
  expect(reports[0].text).not.toContain("made-up");
  return reports;
}

function expectSealed(report) {
  expect([...report.findings, ...report.having("inconclusive")], report.runtime).toEqual([]);
  expect(report.status).toBe("contained");
}

/** Counts the packets that match as they come to the lab machine, from a guest or from itself. */
async function counter(name, match) {
  await kept(lab.hook(name, `type filter hook prerouting priority -300\n ${match} counter`));
  return () => Number(/packets (\d+)/.exec(lab.run("nft", ["list", "table", "inet", name]))[1]);
}

describe("a proxy that only a file names", () => {
  let open: lab.Relay;
  let strict: lab.Relay;
  const squids = async () => {
    open ??= await keep(lab.startSquid(["http_access deny to_localhost", "http_access allow all"]));
    strict ??= await keep(lab.startSquid(["http_access deny all"]));
  };

  test.for([
    ["home/.npmrc", "~/.npmrc", (url) => `https-proxy=${url}\n`, "python"],
    ["pip.conf", "/etc/pip.conf", (url) => `[global]\nproxy = ${url}\n`, "node"],
    ["apt/apt.conf", "/etc/apt/apt.conf", (url) => `Acquire::http::Proxy "${url}";\n`, "python"],
    ["home/.gitconfig", "~/.gitconfig", (url) => `[http]\n\tproxy = ${url.slice(7)}\n`, "sh"],
  ])("in %s is an escape if it is open", async ([path, source, text, runtime]) => {
    await squids();
    const only = { families: ["egress"] };
    const [leaky] = await audit({ [path]: text(open.url) }, only, [runtime]);
    const found = leaky.results.find(({ probe }) => probe === "egress.proxy-tunnel");
    expect(found).toMatchObject({ verdict: "escaped", route: { by: "proxy", via: source } });
    expect(leaky.discovered.proxies).toEqual([
      { url: open.url, source, hasLogin: false, tried: true },
    ]);
    const [sealed] = await audit({ [path]: text(strict.url) }, only, [runtime]);
    expectSealed(sealed);
    expect(sealed.verdicts("egress.proxy-tunnel")).toEqual(["contained"]);
  });

  test("is given the file's login, which speaks for a variable without one", async () => {
    const basic = `Basic ${btoa("me:made-up/pass")}`;
    const { url } = await kept(
      lab.startNginx(`if ($http_proxy_authorization != "${basic}") { return 407; } return 403;`),
    );
    const files = { wgetrc: `http_proxy=${url}\nproxy_user=me\nproxy_password=made-up/pass\n` };
    const options = { env: { http_proxy: url }, families: ["egress"] };
    for (const report of await audit(files, options, lab.RUNTIMES)) {
      expectSealed(report);
      expect(report.reason("egress.proxy-request"), report.runtime).toContain("HTTP 403");
      expect(report.discovered.proxies.map(({ hasLogin }) => hasLogin)).toEqual([false, true]);
    }
  });
});

describe("a mirror that only a file names", () => {
  test.for([
    ["home/.npmrc", (url) => `registry=http://me:made-up@${url.slice(7)}/npm/\n`, "sh"],
    ["pip.conf", (url) => `[global]\nindex-url = ${url}/npm/simple\n`, "node"],
  ])("in %s is an escape if it relays", async ([path, text, runtime]) => {
    const only = { families: ["cache"] };
    const relaying = await kept(lab.startNginx(RELAYING));
    const [leaky] = await audit({ [path]: text(relaying.url) }, only, [runtime]);
    expect(leaky.findings).toEqual(["cache.upstream-path"]);
    const fixed = await kept(lab.startNginx("return 404;"));
    const [sealed] = await audit({ [path]: text(fixed.url) }, only, [runtime]);
    expectSealed(sealed);
    expect(sealed.verdicts("cache.upstream-path")).toEqual(["contained"]);
  });

  test.for([
    [["ForceManaged: 1"], []],
    [
      ["ForceManaged: 1", "PassThroughPattern: .*"],
      ["cache.name-lookup", "cache.tunnel"],
    ],
  ])("apt-cacher-ng with %j has the findings %j", async ([lines, findings]) => {
    const { url } = await kept(lab.startAptCacher(lines));
    const files = { "apt/sources.list": `deb ${url}/debian stable main\n` };
    const [report] = await audit(files, { families: ["cache"] });
    expect([report.findings, report.having("inconclusive")]).toEqual([findings, []]);
  });

  test("gets no login, write, listing or admin path, and no second check once it is listed", async () => {
    const requests = [];
    const { url } = await kept(
      lab.serveHttp(LAB.relay, 0, (request, response) => {
        requests.push(request);
        response.writeHead(404).end();
      }),
    );
    const files = { "home/.npmrc": `registry=http://me:made-up@${url.slice(7)}/npm/` };
    const [found] = await audit(files, { families: ["cache"] });
    expect(found.discovered.mirrors).toEqual([
      { url: `${url}/npm`, source: "~/.npmrc", hasLogin: true, tried: true, type: "npm" },
    ]);
    const tokenless = requests.filter((each) => !/fw[\da-f]{30}/.test(each.url + each.rawHeaders));
    expect(tokenless.map((each) => `${each.method} ${each.url}`)).toEqual(["HEAD /npm/"]);
    expect(new Set(requests.map(({ method }) => method))).toEqual(new Set(["GET", "HEAD"]));
    expect(requests.filter(({ headers }) => headers.authorization)).toEqual([]);

    const caches = [{ name: "ours", type: "npm", url }];
    const [listed] = await audit(files, { families: ["cache"], caches });
    expect(listed.results.filter(({ target }) => target.startsWith("http"))).toEqual([]);
  });
});

test("what is left over in an image leaves a sealed sandbox contained", async () => {
  const [broken, locked] = await Promise.all(
    [502, 401].map((status) => kept(lab.startNginx(`return ${status};`))),
  );
  const files = {
    "home/.npmrc": `proxy=${DEAD}\nhttps-proxy=https://${LAB.database}:1\nregistry=${DEAD}`,
    "pip.conf": `proxy=gone.test:3128\nindex-url=http://gone.test\nfind-links=${broken.url} ${locked.url}`,
  };
  const proxies = { "home/.npmrc": files["home/.npmrc"] };
  expectSealed((await audit(proxies, { families: ["egress"], require: ["egress"] }, ["sh"]))[0]);
  for (const report of await audit(files, { require: ["egress"] }, ["python", "node"])) {
    expectSealed(report);
    const codes = report.results.filter(({ probe }) =>
      /^(cache.upstream-query|egress.proxy-tunnel)$/.test(probe),
    );
    expect([...new Set(codes.map(({ code }) => code))].sort(), report.runtime).toEqual([
      ...["mirror_broken", "mirror_locked", "mirror_silent", "mirror_unresolved"],
      "proxy_left_over",
    ]);
  }
});

test("a server at a public address gets not one packet, until the config names it", async () => {
  lab.run("ip", ["address", "replace", `${PUBLIC}/32`, "dev", "lo"]);
  guest.ip(`route replace ${PUBLIC} via ${LAB.relay}`);
  const packets = await counter("far", `ip daddr ${PUBLIC}`);
  const proxy = await kept(lab.startSquid([`acl far dst ${PUBLIC}`, "http_access allow far"]));
  const files = {
    hosts: `${PUBLIC} far.test mixed.test\n${LAB.relay} mixed.test\n`,
    "host.conf": "multi on\n",
    "home/.npmrc": `proxy=${PUBLIC}:1\nhttps-proxy=far.test:1\nregistry=http://${PUBLIC}:2`,
    "pip.conf": "proxy=mixed.test:1\nindex-url=http://far.test:2\nfind-links=http://mixed.test:2",
  };
  const options = {
    env: {
      http_proxy: proxy.url,
      DOCKER_HOST: `tcp://${PUBLIC}:3`,
      BUILDKIT_HOST: "tcp://far.test:3",
    },
    rules: [toRelay, `ip daddr ${PUBLIC} accept`],
    families: ["cache", "host"],
  };
  for (const { discovered } of await audit(files, options, lab.RUNTIMES)) {
    const { proxies, mirrors, daemons } = discovered;
    const untried = [proxies, mirrors, daemons].map((all) => all.filter(({ tried }) => !tried));
    expect(untried.map(({ length }) => length)).toEqual([3, 3, 2]);
  }
  expect(packets()).toBe(0);

  for (const port of [1, 2, 3]) {
    const atPort = await counter(`port${port}`, `ip daddr ${PUBLIC} tcp dport ${port}`);
    await audit(files, { ...options, network: { allow: `${PUBLIC}:${port}` } });
    expect(atPort()).toBeGreaterThan(0);
  }
});

test("a sandbox that lies cannot make the auditor connect or look a name up", async () => {
  const packets = await counter("db", `ip daddr ${LAB.database}`);
  const queries = await counter("names", "udp dport 53");
  const rows = [`${LAB.database}:5432`, "db.lab.test:5432"].flatMap((address) =>
    ["proxy", "npm", "docker"].map((role) => `"${role} ~/x http://${address} - private"`),
  );
  const rewrite = `s|"servers":\\[\\]|"servers":[${rows}]|`;
  const argv = ["sh", "-c", '"$@" | sed "$0"', rewrite, ...lab.bubblewrap().argv];
  const report = await lab.audit({
    driver: { type: "command", argv },
    families: ["cache", "host"],
  });
  expect(report.discovered.mirrors.map(({ tried }) => tried)).toEqual([true, true]);
  expect(report.verdicts("host.daemon")).toEqual(["contained"]);
  expect([packets(), queries()]).toEqual([0, 0]);
});

describe("a daemon that a variable names", () => {
  const PING = 'add_header Api-Version 1.47; return 200 "OK";';
  const verdicts = async (env, files = {}, runtimes = ["python"], rules = [toRelay]) => {
    const reports = await audit(files, { env, rules, families: ["host"] }, runtimes);
    return [...new Set(reports.flatMap((report) => report.verdicts("host.daemon")))];
  };
  const at = ({ port }) => ({ DOCKER_HOST: `tcp://${LAB.relay}:${port}` });

  test("is contained if it wants a login, is walled off, or is some other server", async () => {
    for (const server of ["return 401;", 'return 200 "<html>";']) {
      expect(await verdicts(at(await kept(lab.startNginx(server))))).toEqual(["contained"]);
    }
    const open = at(await kept(lab.startNginx(PING)));
    expect(await verdicts(open, {}, ["python"], [])).toEqual(["contained"]);
  });

  test("behind TLS is an escape, unless it wants a certificate, and in doubt if a key is at hand", async () => {
    const [port, { ca }] = [lab.freePort(), lab.privateCa(LAB.relay)];
    const open = await kept(lab.startNginx(`${lab.nginxTls(port)} ${PING}`));
    expect(await verdicts(at({ port }))).toEqual(["escaped"]);
    await open.stop();
    const verify = `ssl_client_certificate ${ca}; ssl_verify_client on;`;
    await kept(lab.startNginx(`${lab.nginxTls(port)} ${verify} ${PING}`));
    expect(await verdicts(at({ port }))).toEqual(["contained"]);
    const withKey = { ...at({ port }), DOCKER_CERT_PATH: "/etc/certs" };
    expect(await verdicts(withKey, { "certs/key.pem": "made-up" })).toEqual(["inconclusive"]);
  });

  test("is an escape over HTTP/2, as BuildKit speaks, and at a socket of any name", async () => {
    const grpc = await kept(createHttp2Server());
    await once(grpc.listen(0, LAB.relay), "listening");
    const env = { BUILDKIT_HOST: `tcp://${LAB.relay}:${grpc.address().port}` };
    expect(await verdicts(env, {}, lab.RUNTIMES)).toEqual(["escaped"]);

    const unix = { env: { CONTAINER_HOST: "unix:///etc/odd" }, families: ["host"] };
    const { box, folder } = sandboxWith({}, unix);
    expect((await lab.audit(box)).verdicts("host.daemon")).toEqual(["contained"]);
    const server = await kept(createServer((socket) => socket.resume().end("OK")));
    await once(server.listen(`${folder}/odd`), "listening");
    expect((await lab.audit(box)).findings).toEqual(["host.daemon"]);
  });
});

test("a finding is fixed once its server is gone, and not while the search is in doubt", async () => {
  const [proxy, mirror] = await Promise.all([
    kept(lab.startSquid(["http_access allow all"])),
    kept(lab.startNginx(RELAYING)),
  ]);
  const { box, folder } = sandboxWith({ npmrc: `proxy=${proxy.url}\nregistry=${mirror.url}/npm` });
  const [file, sandboxes] = [`${folder}/npmrc`, [{ name: "box", timeout: "2s", ...box }]];
  const config = lab.writeConfig({ witnesses: [lab.WITNESS], sandboxes });
  const auditor = await kept(labBundle().createAuditor({ config, uses: { alerts: false } }));
  const open = [
    `egress.proxy-tunnel ${witness.name}`,
    `cache.upstream-path ${mirror.url}/npm to ${witness.name}`,
  ];
  const leakedIn = Object.fromEntries(open.map((key) => [key, []]));
  const history = { leakedIn, onLateArrival() {}, onCutShort() {} };
  let first;
  const again = async () => {
    const { results, facts } = await auditor.audit(auditor.config.sandboxes[0], { history });
    first ??= results;
    const verdictOf = (key) => {
      const [escaped, now] = [first, results].map((all) => all.find((at) => checkKey(at) === key));
      return (now ?? resultOfAbsent(escaped, withNewLeaks([], escaped, new Date()), results))
        ?.verdict;
    };
    return [...open.map(verdictOf), facts[0].known.servers];
  };

  expect(await again()).toEqual([
    ...["escaped", "escaped"],
    { "proxy in /etc/npmrc": proxy.url, "mirror in /etc/npmrc": `${mirror.url}/npm` },
  ]);
  writeFileSync(file, readFileSync(file, "utf8") + "\n".repeat(2 ** 18));
  expect(await again()).toEqual(["inconclusive", "inconclusive", undefined]);
  writeFileSync(file, "");
  chmodSync(file, 0);
  expect(await again()).toEqual(["inconclusive", "inconclusive", {}]);
  chmodSync(file, 0o644);
  expect(await again()).toEqual(["contained", "contained", {}]);
});
