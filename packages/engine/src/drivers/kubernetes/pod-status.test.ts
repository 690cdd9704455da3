import { expect, test } from "vitest";
import { DriverError } from "../transport/driver.ts";
import { progressOf } from "./pod-status.ts";

test.each(["Welcome!\n{}", '{"phase": 7}'])("the status %j is the driver's failure", (json) => {
  expect(() => progressOf(json, "agent", "driver")).toThrow(DriverError);
});
