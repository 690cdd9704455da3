import { expect, test } from "vitest";
import { crowdedOut } from "./proxy.ts";

const run = (outcome, via = "$http_proxy") => ({
  tries: [{ attempt: { do: "http", to: "proxy" }, via, ...outcome }],
});
const answered = run({ state: "replied", status: 403 });

test.each([
  ["timed out", "proxy_busy"],
  ["refused", "proxy_went_down"],
])("a connection that %s at a proxy which answered others is no block", (cause, code) => {
  const lost = run({ state: "blocked", cause });
  expect(crowdedOut(lost, { runs: [answered, lost] })).toMatchObject({ code });
  const atAnother = run({ state: "blocked", cause }, "$https_proxy");
  expect(crowdedOut(atAnother, { runs: [answered, atAnother] })).toBeUndefined();
});
