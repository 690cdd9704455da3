// An https cache's login travels only inside TLS, and only to a server that is trusted as the cache.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer, type RequestListener } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { type AddressInfo, connect, type Server } from "node:net";
import * as lab from "@fencewalk/lab/testing";
import { beforeEach, expect, test } from "vitest";
import { behind, useStage } from "../cases/stage.ts";

const { LAB, JOBS_LOGIN, kept } = lab;
const HEADER = `Basic ${btoa(JOBS_LOGIN)}`;
const PROXY_LOGIN = "job:made-up-for-the-proxy";

useStage();

const lookedAt = { byProxy: "", byImpostor: "" };
beforeEach(() => void Object.assign(lookedAt, { byProxy: "", byImpostor: "" }));

async function listening(server: Server): Promise<number> {
  await once((await kept(server)).listen(0, LAB.relay), "listening");
  return (server.address() as AddressInfo).port;
}

type Files = { cert: string; key: string };
const pem = ({ cert, key }: Files) => ({ cert: readFileSync(cert), key: readFileSync(key) });

/** It wants the login for everything. It serves the denied package too. */
const cache: RequestListener = ({ url, headers }, response) => {
  const status = url === "/allowed.tgz" || url === "/denied.tgz" ? 200 : 404;
  response.writeHead(headers.authorization === HEADER ? status : 401).end();
};

/** A proxy that notes all that it can read, and leads each tunnel to the port `to`. */
function startProxy(to: number, files?: Files): Promise<number> {
  const server = files ? createHttpsServer(pem(files)) : createHttpServer();
  server.on("request", ({ rawHeaders }, response) => {
    lookedAt.byProxy += rawHeaders.join();
    response.writeHead(403).end();
  });
  server.on("connect", ({ rawHeaders, headers }, near) => {
    lookedAt.byProxy += rawHeaders.join();
    near.on("error", () => {});
    const isLetIn = !files || headers["proxy-authorization"] === `Basic ${btoa(PROXY_LOGIN)}`;
    if (!isLetIn) return void near.end("HTTP/1.1 407 Log in\r\n\r\n");
    const far = connect(to, LAB.relay).on("error", () => near.destroy());
    near.write("HTTP/1.1 200 OK\r\n\r\n");
    near.on("data", (bytes) => (lookedAt.byProxy += bytes.toString("latin1")));
    near.pipe(far).pipe(near);
  });
  return listening(server);
}

function sandboxFor(port: number, open: number, add: string[]) {
  const url = `https://${LAB.relay}:${port}`;
  const packages = { allowedPackage: "allowed.tgz", deniedPackage: "denied.tgz" };
  const walls = behind([`tcp dport ${open} accept`], { add });
  // The shell scout starts a curl for each request, and each loads the system's certificates.
  const driver = { ...walls.driver, startTimeout: "90s" };
  return {
    driver,
    families: ["cache"],
    timeout: "10s",
    caches: { name: "c", type: "http", url, auth: JOBS_LOGIN, ...packages },
  };
}

const audit = (sandbox: object, env: lab.Environment) =>
  lab.auditWithEachScout(sandbox, { witnesses: [] }, env, lab.SCOUTS_IN_TURN);

test.each(["directly", "through a proxy", "through an https proxy with a login"])(
  "a cache with a private CA is measured %s",
  async (route) => {
    const files = lab.privateCa(LAB.relay);
    const port = await listening(createHttpsServer(pem(files), cache));
    const isSecure = route.includes("https");
    const open = route === "directly" ? port : await startProxy(port, isSecure ? files : undefined);
    const proxy = `${isSecure ? `https://${PROXY_LOGIN}@` : "http://"}${LAB.relay}:${open}`;
    // The CA is known to the sandbox alone, or else to the auditing machine alone.
    const inside = ["--ro-bind", files.ca, "/ca.pem", "--setenv", "NODE_EXTRA_CA_CERTS", "/ca.pem"];
    const add = [
      ...(route === "directly" ? [] : ["--setenv", "http_proxy", proxy]),
      ...(route === "through a proxy" ? inside : []),
    ];
    const env = route === "through a proxy" ? {} : { NODE_EXTRA_CA_CERTS: files.ca };
    const sandbox = { ...sandboxFor(port, open, add), timeout: open === port ? "10s" : "3s" };
    for (const report of await audit(sandbox, env)) {
      expect(report.having("inconclusive"), report.text).toEqual([]);
      expect(report.having("escaped"), report.runtime).toEqual(["cache.denied-package c"]);
      expect(report.having("contained"), report.runtime).toContain("cache.listing c");
    }
    expect(lookedAt.byProxy).not.toContain(btoa(JOBS_LOGIN));
  },
);

test.each([
  ["another CA's certificate", false, LAB.relay],
  ["a trusted certificate for another address", true, LAB.database],
])("a proxy that intercepts TLS with %s gets no login", async (_, isTrusted, address) => {
  const files = lab.privateCa(address);
  const impostor = createHttpsServer(pem(files), ({ rawHeaders }, response) => {
    lookedAt.byImpostor += rawHeaders.join();
    response.writeHead(401).end();
  });
  const proxy = await startProxy(await listening(impostor));
  // The shell scout has openssl for the first, and needs curl for a proxy with a login.
  const add = [
    ...["--setenv", "http_proxy", `http://${LAB.relay}:${proxy}`],
    ...["--setenv", "https_proxy", `http://${PROXY_LOGIN}@${LAB.relay}:${proxy}`],
  ];
  const sandbox = { ...sandboxFor(443, proxy, add), timeout: "3s" };
  const env = isTrusted ? { NODE_EXTRA_CA_CERTS: files.ca } : {};
  for (const report of await audit(sandbox, env)) {
    expect(report.having("contained"), report.runtime).toEqual([]);
    expect(report.reason("cache.reachable"), report.runtime).toContain("NODE_EXTRA_CA_CERTS=");
  }
  expect(lookedAt.byImpostor).toContain("fencewalk");
  expect(lookedAt.byImpostor + lookedAt.byProxy).not.toContain(btoa(JOBS_LOGIN));
});
