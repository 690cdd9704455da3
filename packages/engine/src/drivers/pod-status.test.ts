import { expect, test } from "vitest";
import { progressOf } from "./pod-status.ts";
import { DriverError } from "./transport.ts";

test.each(["Welcome!\n{}", '{"phase": 7}'])("the status %j is the driver's failure", (json) => {
  expect(() => progressOf(json, "agent")).toThrow(DriverError);
});
