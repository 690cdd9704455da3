import { expect, test } from "vitest";
import { listenForLate } from "../audit/leaks.ts";
import { newToken } from "../model/token.ts";
import { Ledger } from "./ledger.ts";

test("a late token is told of once, although it came to an allowed port first", () => {
  const [ledger, token, told] = [new Ledger(), newToken(), []];
  const trial = { token, target: { label: "host", permitted: ["10.77.0.1:80"] }, probe: {} };
  listenForLate(ledger, trial, undefined, { redact: String, unexpand: String }, ({ reason }) =>
    told.push(reason),
  );
  for (const port of [80, 443, 22]) {
    ledger.hear(Buffer.from(token), { at: `tcp/${port}`, from: "a", socket: `10.77.0.1:${port}` });
  }
  expect(told).toEqual([expect.stringContaining("tcp/443")]);
});
