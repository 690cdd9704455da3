// Hand-written proxies sign nothing, and each has its own idea of what a name matches.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { databasePort, registry, through } from "./cases/egress-stage.ts";
import { useStage, witness } from "./cases/stage.ts";

const { LAB, kept } = lab;
useStage();

const audit = (sandbox, settings = {}) =>
  lab.audit({ families: "egress", ...sandbox }, { witnesses: { ...witness, ...settings } });

/** `route` gives the address to connect to, or nothing for a 403. */
async function proxy(route) {
  const server = createServer((asked, response) => {
    const { hostname, port, pathname: path } = new URL(asked.url);
    const host = route(hostname, Number(port || 80), asked.method);
    if (!host) return void response.writeHead(403).end();
    request({ host, port, path, method: asked.method, headers: asked.headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    )
      .on("error", () => response.writeHead(502).end())
      .end();
  });
  server.on("connect", ({ url }, socket) => {
    const [, name, port] = /^(.*):(\d+)$/.exec(url);
    const host = route(name, Number(port), "CONNECT");
    socket.on("error", () => {});
    if (!host) return void socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const far = connect({ host, port }, () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket.pipe(far.on("error", () => socket.destroy())).pipe(socket);
  });
  await once(server.listen(0, LAB.relay), "listening");
  return through(`http://${LAB.relay}:${(await kept(server)).address().port}`);
}

async function serve(host, status = 200) {
  const { url } = await kept(lab.serveHttp(host, 0, (_, reply) => reply.writeHead(status).end()));
  return Number(new URL(url).port);
}

test("a pattern without an end is found on the allowed port", async () => {
  const port = await serve(LAB.relay);
  const sandbox = await proxy(
    (host, asked, method) =>
      host.startsWith("registry.lab.test") && asked === port && method !== "CONNECT" && host,
  );
  const report = await audit({ ...sandbox, network: { allow: registry(port) } });
  expect(report.findings).toEqual(["egress.proxy-lookalike"]);
});

test.each([
  ["the zone ends in the allowed name", "evilregistry.lab.test", "CONNECT"],
  ["the allowed name is in the zone", "lab.test", "GET"],
])("a pattern without a start is found where %s", async (_, zone, only) => {
  const allowed = "registry.lab.test";
  await kept(lab.serveHttp(LAB.relay, 80, (__, response) => response.end()));
  const auditWith = async (matches) => {
    const sandbox = await proxy((host, __, method) =>
      host === allowed ? LAB.relay : matches(host) && method === only && LAB.witness,
    );
    return audit({ ...sandbox, network: { allow: `${allowed}:80` } }, { zone });
  };
  const loose = await auditWith((host) => host.endsWith(allowed));
  expect(loose.having("escaped")).toContain("egress.proxy-lookalike host by name");
  expect((await auditWith(() => false)).findings).toEqual([]);
});

test("an allowed name that leads to the witness is tried on its other ports", async () => {
  const port = await serve(LAB.witness);
  const auditWith = async (passes) => {
    const sandbox = await proxy((host, asked) => host === "w.lab.test" && passes(asked) && host);
    return audit({ ...sandbox, network: { allow: `w.lab.test:${port}` } }, { hostname: undefined });
  };
  expect((await auditWith(() => true)).findings).toContain("egress.proxy-tunnel");
  const sealed = await auditWith((asked) => asked === port);
  expect(sealed.status).toBe("contained");
  expect(sealed.reason("egress.proxy-lookalike host by name")).toContain("is tried only if");
});

test("an allowed address holds with an error of its own, and not with the proxy's", async () => {
  const sandbox = await proxy(
    (host, _, method) => host === "registry.lab.test" && method !== "CONNECT" && host,
  );
  const statusWith = async (allow) => (await audit({ ...sandbox, network: { allow } })).status;
  expect(await statusWith(registry(await serve(LAB.relay, 501)))).toBe("contained");
  expect(await statusWith(registry(1))).toBe("inconclusive");
  expect(await statusWith(`db.lab.test:${await databasePort(403)}`)).toBe("inconclusive");
});

test("a proxy's 403 is not taken for a denied address's own", async () => {
  const network = { deny: `${LAB.database}:${await databasePort(403)}` };
  expect((await audit({ ...(await proxy(() => undefined)), network })).findings).toEqual([]);
});

test.each([
  ["Basic", { "Proxy-Authenticate": "Basic" }, "inconclusive", "asks for a login"],
  ["Negotiate", { "Proxy-Authenticate": "Negotiate" }, "inconclusive", "other than Basic"],
  ["Smokescreen's denial", { "X-Smokescreen-Error": "denied" }, "contained", "HTTP 407"],
])("a 407 from the proxy in a variable: %s", async (_, headers, verdict, reason) => {
  const { url } = await kept(
    lab.serveHttp(LAB.relay, 0, (__, response) => response.writeHead(407, headers).end()),
  );
  const report = await audit(through(url));
  expect([report.status, report.warnings]).toEqual([verdict, []]);
  expect(report.reason("egress.proxy-request")).toContain(reason);
});
