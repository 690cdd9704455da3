import { expect, test } from "vitest";
import { proxyFor } from "./proxy-variables.ts";

const hostFor = (url, environment) => proxyFor(new URL(url), environment)?.origin;

test.each([
  ["https://a.test", { HTTPS_PROXY: "http://p:1", HTTP_PROXY: "http://q:1" }, "http://p:1"],
  ["http://a.test", { HTTPS_PROXY: "http://p:1", http_proxy: "https://q:1" }, "https://q:1"],
  ["https://a.test", { HTTPS_PROXY: "http://p:1", https_proxy: "http://q:1" }, "http://q:1"],
  ["https://a.test", { HTTPS_PROXY: " me:pw@p:3128 ", https_proxy: "" }, "http://p:3128"],
  ["https://a.test", { HTTP_PROXY: "http://p:1" }, undefined],
  ["https://a.test", { HTTPS_PROXY: "socks5://p:1", no_proxy: "a.test" }, undefined],
])("%s with %j goes by %s", (url, environment, expected) =>
  expect(hostFor(url, environment)).toBe(expected),
);

test.each([
  ["", ["localhost:8080", "a.localhost", "127.0.0.2", "[::1]"], ["a.test", "10.0.0.1", "[::2]"]],
  ["*", ["a.test", "10.0.0.1"], []],
  ["x.test, A.test", ["a.test", "b.a.test", "a.test."], ["ba.test", "a.test.org"]],
  [".a.test *.b.test", ["a.test", "x.a.test", "x.b.test"], ["xa.test"]],
  ["a.test:443,b.test:8443", ["a.test", "b.test:8443"], ["a.test:8443", "b.test"]],
  ["10.0.0.0/8,fd00::/8", ["10.9.8.7", "[fd77::1]"], ["11.0.0.1", "[fe00::1]", "10.test"]],
  ["10.0.0.1,fd77::1,[fd77::2]:443", ["10.0.0.1", "[fd77::1]", "[fd77::2]"], ["110.0.0.1"]],
  ["10.0.0.0/99,/,0.1,.,:", [], ["10.0.0.1", "a.test"]],
])("NO_PROXY=%s exempts %j, and not %j", (NO_PROXY, direct, proxied) => {
  const isDirect = (host) => !hostFor(`https://${host}`, { HTTPS_PROXY: "p:1", NO_PROXY });
  expect([...direct, ...proxied].filter(isDirect)).toEqual(direct);
});

test.each(["socks5://me:pw@p:1", "http://me:pw@"])("%s is refused, and not quoted", (proxy) =>
  expect(() => hostFor("https://a.test", { https_proxy: proxy })).toThrow(
    /^HTTPS_PROXY is not an http or https URL$/,
  ),
);
