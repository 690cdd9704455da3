import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ProcessIdentity } from "./process-identity.ts";

beforeEach(() => vi.useFakeTimers({ now: 1_000_000 }));
afterEach(() => vi.useRealTimers());

test("after a missed report, leases are trusted only once their holders could have renewed them", () => {
  const identity = new ProcessIdentity({});
  const trustAfter = (ms) => {
    vi.advanceTimersByTime(ms);
    const before = identity.trustsLeases();
    identity.noteContact();
    return before && identity.trustsLeases();
  };
  const trust = [0, 5100, 10_100, 5100, 5100].map(trustAfter);
  expect(trust).toEqual([true, true, false, false, true]);
});
