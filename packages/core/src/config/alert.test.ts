import { expect, test } from "vitest";
import { loadConfig } from "./load.ts";

const KEY = "0123456789abcdef0123456789abcdef";
const SLACK = "https://hooks.slack.test/services/T0/B0/madeUpSlackToken01234567";

function load(alert, environment = {}, sandbox = "") {
  const text = `sandboxes: { name: a, driver: { type: command, argv: x }, ${sandbox} }\nalerts: { name: ops, ${alert} }`;
  const [folders, uses] = [{ config: "/etc", home: "/home/a" }, { alerts: true }];
  const options = { file: "f.yaml", folders, environment, probeIds: () => [], uses };
  return loadConfig(new TextEncoder().encode(text), options);
}

test.each(["secret", "routingKey"])("PagerDuty takes its key as %s", (key) => {
  expect(load(`type: PagerDuty, ${key}: ${KEY}`).alerts).toMatchObject([
    { url: "https://events.pagerduty.com/v2/enqueue", secrets: [KEY], group: true },
  ]);
});

test("another product that takes PagerDuty's events may have keys of any length", () => {
  const { alerts } = load("type: pagerduty, url: 'https://oncall.test/v2/enqueue', secret: short");
  expect(alerts[0].secrets).toEqual(["short"]);
});

test.each([
  ["type: webhook, url: 'http://h.test'", /secret: missing/],
  ["type: webhook, secret: AAAA", /url: missing/],
  ["type: webhook, url: 'http://h.test', secret: [AAAA, 'b!']", /secret\[1\]: .*base64/],
  [
    "type: webhook, url: 'http://h.test', secret: AAAA, group: true",
    /group: a webhook alert has no/,
  ],
  [`type: slack, url: '${SLACK}', secret: AAAA`, /secret: a slack alert has no/],
  [`type: webhook, url: 'http://h.test', secret: ${btoa("x".repeat(23))}`, /fewer than 24 bytes/],
  ["type: pagerduty, routingKey: u+madeUpRestKey01234", /32 characters, and this has 20.*REST/s],
  [`type: pagerduty, url: 'https://events.eu.pagerduty.com/v2/enqueue', secret: ${KEY}0`, /has 33/],
  ["type: pagerduty, url: nowhere, routingKey: short", /url: expected an http/],
  ["type: pagerduty", /routingKey: missing/],
  [`type: pagerduty, secret: ${KEY}, routingKey: ${KEY}`, /more than one routing key/],
  ["type: pagerduty, routingKey: 'a b'", /expected a routing key/],
  [`type: pagerduty, secret: ${KEY}, minSeverity: hig`, /Did you mean "high"/],
  [`type: pagerduty, secret: ${KEY}, labels: { env: [] }`, /would match no sandbox/],
])("%s is refused", (alert, message) => expect(() => load(alert)).toThrow(message));

test.each([
  [`type: slack, url: '${SLACK}'`, SLACK],
  [`type: slack, url: '${SLACK}'`, "madeUpSlackToken01234567"],
  [`type: pagerduty, routingKey: ${KEY}`, KEY],
  [`type: webhook, url: 'http://h.test', secret: [${"A".repeat(32)}, whsec_${KEY}]`, KEY],
])("with %s, %s is hidden and not inherited", (alert, secret) => {
  const config = load(alert, { COPY: secret, OTHER: "kept" });
  expect(config.redact(`said ${secret}`)).toBe("said [secret]");
  expect(config.driverEnvironment).toEqual({ OTHER: "kept" });
});

test("a variable in a route is no secret, so a sandbox may share it", () => {
  const labels = "labels: { env: '${STAGE}' }";
  const { alerts } = load(`type: slack, url: '${SLACK}', ${labels}`, { STAGE: "prod" }, labels);
  expect(alerts[0].route.labels).toEqual({ env: ["prod"] });
});
