import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { attemptSchema } from "./attempts.ts";
import { scoutOrders } from "./orders.ts";
import { httpRequest } from "./wire.ts";

const ordersOf = (attempts, environment = {}) =>
  scoutOrders(
    { attempts: attempts.map((each) => attemptSchema.parse(each)), timeoutMs: 1 },
    environment,
  );
const orderOf = (attempt) => ordersOf([attempt]).attempts[0];
const get = (to, more = {}) => ({ do: "http", to, target: "/", ...more });

test("a request's text goes as UTF-8, its body as it is, and a given header replaces the usual one", () => {
  const request = { method: "PUT", target: "/é", headers: { "user-agent": "pip" }, body: "\xff\0" };
  expect(httpRequest(request, "a.test")).toBe(
    "PUT /\xc3\xa9 HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\nContent-Length: 2\r\nuser-agent: pip\r\n\r\n\xff\0",
  );
});

test.each([
  ["HTTPS://A.test/path", { host: "A.test", port: 443, steps: [{ tls: "A.test" }] }],
  ["http://0x7f.1:81", { host: "0x7f.1", port: 81, steps: [{ tls: undefined }] }],
  ["http://[fd00::1]", { host: "fd00::1", port: 80 }],
  ["http://a:%40@a.test", { steps: [{ send: expect.stringContaining(`Basic ${btoa("a:@")}`) }] }],
  ["http://a.test:65536", { unable: "the URL cannot be parsed" }],
  ["ftp://a.test", { unable: "not an HTTP server" }],
])("the URL %s is parsed here, and not respelt", (to, expected) => {
  expect(orderOf(get(to))).toMatchObject(expected);
});

test("the scout adds only those of a proxy's headers that are not given", () => {
  const adds = (headers) => orderOf(get("proxy", { headers })).steps[0].adds;
  expect(adds({})).toEqual(["host", "login"]);
  expect(adds({ HOST: "a.test", "proxy-authorization": "x" })).toEqual([]);
});

test("equal lists of texts are sent once", () => {
  const { attempts, looks } = ordersOf(
    [["a"], ["b"], ["a"], []].map((look) => get("proxy", { look })),
  );
  expect(looks).toEqual([["a"], ["b"]]);
  expect(attempts.map(({ look }) => look)).toEqual([0, 1, 0, undefined]);
});

test("the CAs are those of the given environment, and go only with a request to verify", () => {
  const folder = mkdtempSync(join(tmpdir(), "fencewalk-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const pem = "-----BEGIN CERTIFICATE-----\nbWFkZSB1cA==\n-----END CERTIFICATE-----";
  writeFileSync(join(folder, "ca.pem"), pem);
  const environment = { PIP_CERT: join(folder, "ca.pem") };
  const verified = [{ do: "sequence", steps: [get("https://a.test", { verify: true })] }];
  expect(ordersOf(verified, environment).trust.authorities).toContain(pem);
  expect(ordersOf(verified).trust.authorities).not.toContain(pem);
  expect(ordersOf([get("https://a.test")], environment).trust).toBeUndefined();
});
