import { REQUEST_TIMEOUT_MS } from "@fencewalk/alerts";
import { expect, test } from "vitest";
import { DELIVERY_LEASE_MS } from "../../store/src/outbox/line.ts";

test("a delivery's lease is twice as long as a request may take, so that none is sent twice at once", () => {
  expect(DELIVERY_LEASE_MS).toBeGreaterThanOrEqual(2 * REQUEST_TIMEOUT_MS);
});
