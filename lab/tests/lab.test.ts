import { readdirSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { assertSealed } from "../src/seal.ts";

test("the lab has an invented home and an empty environment", () => {
  expect(readdirSync("/home")).toEqual(["operator"]);
  const names = lab.run("cat", ["/proc/1/environ"]).match(/\w+(?==)/g);
  expect(names.sort()).toEqual(["HOME", "LANG", "PATH"]);
});

test.each(["-4", "-6"])("it refuses to run a probe once ip %s has a default route", (family) => {
  lab.run("ip", [family, "route", "add", "unreachable", "default"]);
  try {
    expect(() => lab.launch(["audit"])).toThrow(
      "Refusing to run probes here: it has a default route",
    );
  } finally {
    lab.run("ip", [family, "route", "del", "default"]);
  }
  assertSealed();
});
