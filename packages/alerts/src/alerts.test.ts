import { once } from "node:events";
import { createServer } from "node:http";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { retryDelayMs, sendMessage, webhookBody } from "./index.ts";

const SECRETS = ["whsec_AAAA", "whsec_BBBB"];

describe("sending", () => {
  async function send(status, headers = {}) {
    const requests = [];
    const server = createServer((request, response) => {
      requests.push(request);
      response.writeHead(status, headers).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const alert = {
      url: `http://ops:p%40ss@127.0.0.1:${server.address().port}/hook`,
      type: "webhook",
      secrets: SECRETS,
    };
    return {
      requests,
      ...(await sendMessage(alert, { id: "1", bodies: ["{}"] }, {}, new AbortController().signal)),
    };
  }

  test.each([
    [204, {}, { result: "delivered" }],
    [
      302,
      { location: "/elsewhere" },
      { result: "failed", summary: "HTTP 302", requests: { length: 1 } },
    ],
    [400, {}, { result: "failed" }],
    [503, { "retry-after": "9".repeat(400) }, { retryAfterMs: 3_600_000 }],
    [410, {}, { result: "gone" }],
    [429, { "retry-after": "120" }, { result: "failed", retryAfterMs: 120_000 }],
  ])("HTTP %i", async (status, headers, expected) =>
    expect(await send(status, headers)).toMatchObject(expected),
  );

  test("while a secret is rotated, a receiver may have either", async () => {
    const [{ headers }] = (await send(204)).requests;
    for (const secret of SECRETS) expect(new Webhook(secret).verify("{}", headers)).toEqual({});
    expect(() => new Webhook("whsec_CCCC").verify("{}", headers)).toThrow();
  });

  test("a login in the URL becomes a header", async () => {
    expect((await send(204)).requests[0].headers.authorization).toBe(`Basic ${btoa("ops:p@ss")}`);
  });
});

test("retries are eager for five minutes, and then go on hourly", () => {
  let ageMs = 0;
  for (let attempts = 1; attempts < 200; attempts++) {
    const delayMs = retryDelayMs({ attempts, ageMs }, 0);
    expect(delayMs).toBeLessThanOrEqual(ageMs < 300_000 ? 15_000 : 3_600_000);
    ageMs += delayMs;
  }
  expect(retryDelayMs({ attempts: 200, ageMs }, 0)).toBe(3_600_000);
  expect(retryDelayMs({ attempts: 1, ageMs: 0, retryAfterMs: 120_000 }, 0)).toBe(120_000);
});

test("a body stays under 20 kB, keeps the worst findings, and counts the rest", () => {
  const findings = Array.from({ length: 500 }, (_, n) => ({
    probe: "egress.udp",
    target: `é${n}`,
    severity: n === 499 ? "critical" : "low",
    reason: "x".repeat(200),
  }));
  const long = '"語'.repeat(2000);
  const changes = Array(200).fill({ fact: "mounts", before: long, after: long, summary: long });
  const body = webhookBody(
    { type: "findings.opened", at: new Date(), sandbox: "a", auditId: "1", findings, changes },
    [],
  );
  const { data } = JSON.parse(body);
  expect(Buffer.byteLength(body)).toBeLessThan(20_000);
  expect(data.findings[0]).toMatchObject({ severity: "critical", reason: "x".repeat(200) });
  expect(data.changes.length).toBeGreaterThan(0);
  expect(data.changes.length + data.omittedChanges).toBe(200);
  expect(data.findings.length + data.omittedFindings).toBe(500);
});
