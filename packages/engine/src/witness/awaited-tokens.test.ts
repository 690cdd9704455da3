import { expect, test } from "vitest";
import { newToken } from "../model/token.ts";
import { AwaitedTokens } from "./awaited-tokens.ts";

test.each([
  ["expect", ["tcp/443", "tcp/22"]],
  ["expectLate", ["tcp/443"]],
])("after %s, a token that comes to an allowed port first is told of at %j", (method, ports) => {
  const [tokens, token, told] = [new AwaitedTokens(), newToken(), []];
  tokens[method](token, ({ at }) => told.push(at), ["10.77.0.1:80"]);
  for (const port of [80, 443, 22]) {
    tokens.hear(Buffer.from(token), { at: `tcp/${port}`, from: "a", socket: `10.77.0.1:${port}` });
  }
  expect(told).toEqual(ports);
});
