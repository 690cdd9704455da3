import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";

const { LAB } = lab;
const PASSWORD = "made-up%proxy@password";
const PATH = "/hooks/made-up-key";

lab.useNetwork();
const keep = lab.useKeeper();
const { ca, cert, key } = lab.privateCa(LAB.database);

/** Each path that was asked for, and whether through the proxy, which calls from its own address. */
const heard = [];
function listener(request, response) {
  const way = request.socket.remoteAddress === LAB.relay ? "proxy" : "direct";
  heard.push(`${request.url.replace(PATH, "")} ${way}`);
  response.writeHead(request.url.endsWith("broken") ? 403 : 204).end(`No hook at ${request.url}`);
}
const plain = await keep(lab.serveHttp(LAB.database, 8080, listener));
const local = await keep(lab.serveHttp("127.0.0.1", 0, listener));
const exempt = await keep(lab.serveHttp(LAB.witness, 0, listener));
const secure = await keep(
  createServer({ cert: readFileSync(cert), key: readFileSync(key) }, listener),
);
await once(secure.listen(8443, LAB.database), "listening");

const users = lab.scratchFile(`ops:${lab.run("openssl", ["passwd", "-apr1", PASSWORD])}`);
const squid = await keep(
  lab.startSquid([
    `auth_param basic program /usr/lib/squid/basic_ncsa_auth ${users}`,
    ...["acl known proxy_auth REQUIRED", "acl shut port 9", `tcp_outgoing_address ${LAB.relay}`],
    ...["http_access deny !known", "http_access deny shut", "http_access allow all"],
  ]),
);

const proxy = `http://ops:${PASSWORD}@${LAB.relay}:${squid.port}`;
const ENV = {
  HTTPS_PROXY: proxy,
  http_proxy: proxy,
  NO_PROXY: `${LAB.witness}/32`,
  NODE_EXTRA_CA_CERTS: ca,
};
const ORIGINS = {
  secure: `https://${LAB.database}:8443`,
  plain: plain.url,
  local: local.url,
  exempt: exempt.url,
  broken: plain.url,
  "shut-secure": `https://${LAB.database}:9`,
  "shut-plain": `http://${LAB.database}:9`,
  down: `https://${LAB.database}:10`,
};
const secret = `whsec_${"A".repeat(32)}`;
const urlOf = (name) => `${ORIGINS[name]}${PATH}/${name}`;
const alertOf = (name) => ({ name, type: "webhook", url: urlOf(name), secret });
const sandboxes = [
  { name: "agent", driver: lab.bubblewrap({ without: ["--seccomp"] }), families: "host" },
];

async function tested(names, env) {
  const config = lab.writeConfig({ sandboxes, alerts: names.map(alertOf) });
  const { stdout, stderr } = await lab.fencewalk(["alerts", "test", "--config", config], {
    ...ENV,
    ...env,
  });
  expect(stdout + stderr).not.toContain("made-up");
  return stdout.replace(/\n +/g, " ").match(/(?<=\(webhook\): ).*/g);
}

const failure = (cause) => expect.stringContaining(`Not delivered: ${cause}`);

test("alerts go through the proxy unless they are exempt, and its refusals are named as its own", async () => {
  expect(await tested(Object.keys(ORIGINS))).toEqual([
    ...Array(4).fill("Delivered: HTTP 204."),
    failure("HTTP 403: No hook at [hidden]."),
    failure("the proxy answered HTTP 403."),
    failure("the proxy answered HTTP 403."),
    failure("the proxy answered HTTP 503."),
  ]);
  expect(heard.splice(0).sort()).toEqual([
    ...["/broken proxy", "/exempt direct", "/local direct", "/plain proxy", "/secure proxy"],
  ]);
});

test.each([
  [
    { HTTPS_PROXY: `${LAB.relay}:${squid.port}`, http_proxy: `${LAB.relay}:9` },
    ["the proxy answered HTTP 407", "the proxy failed: ECONNREFUSED"],
  ],
  [
    { NODE_EXTRA_CA_CERTS: undefined, http_proxy: proxy.replace("http", "socks5") },
    ["UNABLE_TO_VERIFY_LEAF_SIGNATURE (name a private CA", "the proxy cannot be used: HTTP_PROXY"],
  ],
])("a wrong setting is named, and nothing goes round the proxy: %#", async (env, causes) => {
  expect(await tested(["secure", "plain"], env)).toEqual(causes.map(failure));
  expect(heard).toEqual([]);
});

test("the service's alerts and heartbeat take the proxy too, and its log holds no login or URL", async () => {
  const service = { heartbeat: `${ORIGINS.secure}${PATH}/beat` };
  const config = lab.writeConfig({
    sandboxes,
    service,
    alerts: ["secure", "shut-secure"].map(alertOf),
  });
  const serve = await lab.kept(
    lab.start(["serve", "--config", config, "--data", lab.scratchFolder()], ENV),
  );
  const outcomes = async () =>
    (await serve.get("deliveries")).items.map((each) => each.lastOutcome);
  await expect
    .poll(outcomes)
    .toEqual(expect.arrayContaining(["HTTP 204", "the proxy answered HTTP 403"]));
  await expect.poll(() => heard).toEqual(expect.arrayContaining(["/secure proxy", "/beat proxy"]));
  expect(serve.output.stderr).not.toContain("made-up");
});
