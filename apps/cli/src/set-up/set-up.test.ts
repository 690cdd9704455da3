import { loadConfig } from "@fencewalk/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { splitAtDashes } from "../usage/way-in-options.ts";
import { configText } from "./template.ts";
import { wayInOf } from "./way-in.ts";

const WITNESSES = [{ name: "host", vantage: "host", address: "10.77.0.1" }];

const load = (text, environment = {}) =>
  loadConfig(Buffer.from(text), {
    file: "fencewalk.yaml",
    folders: { config: "/srv", home: "/home/operator" },
    environment,
    probeIds: () => ["host.root-user", "egress.tcp"],
    uses: { alerts: true },
  });

test.each([
  ["docker exec -i box sh", "docker exec -i box", "docker"],
  ["env -i A=1 /usr/bin/bwrap /bin/bash", "env -i A=1 /usr/bin/bwrap", "bwrap"],
  ["sh -c SCRIPT sh", "sh -c SCRIPT sh", "sh"],
  ["./_enter!", "./_enter!", "enter-"],
])("the command %s enters by %s, and is called %s", (typed, argv, name) => {
  const driver = { type: "command", argv: argv.split(" ") };
  expect(wayInOf({}, typed.split(" "))).toEqual({ name, driver });
});

test.each([
  [{ docker: "a", podman: "b" }, undefined, "More than one"],
  [{ docker: "a" }, ["bwrap"], "More than one"],
  [{ docker: "a", namespace: "b" }, undefined, "--namespace goes with --kubernetes"],
  [{}, [], "After -- comes the command"],
  [{}, ["sh"], "After -- comes the command"],
])("%j with %j is refused", (flags, command, message) => {
  expect(() => wayInOf(flags, command)).toThrow(message);
});

test("only the first pair of dashes ends the names", () => {
  const argv = ["node", "fencewalk", "audit", "a", "--", "kubectl", "--", "env"];
  expect(splitAtDashes(["a", "kubectl", "--", "env"], argv)).toEqual({
    before: ["a"],
    command: ["kubectl", "--", "env"],
  });
});

test("whatever words a command has, they come back whole from the config that init writes", () => {
  const awkward = [
    "${HOME}",
    "$${HOME}",
    "a, b",
    "# x",
    "1.0",
    "null",
    "~",
    "",
    " ",
    "a\nb",
    '"',
    "]",
  ];
  const word = fc.oneof(fc.constantFrom(...awkward), fc.string({ unit: "grapheme" }));
  const words = fc.array(
    word.filter((each) => !each.startsWith("~/")),
    { maxLength: 6 },
  );
  const comesBack = (rest) => {
    const driver = { type: "command", argv: ["enter", ...rest] };
    const text = configText({ witnesses: WITNESSES, sandbox: { name: "007", driver } });
    expect(load(text).sandboxes).toMatchObject([{ name: "007", driver }]);
  };
  fc.assert(fc.property(words, comesBack), { seed: 4, numRuns: 60 });
});

test("each example that the config shows as a comment is valid when it is switched on", () => {
  const sandbox = { name: "box", driver: { type: "ssh", target: "box" } };
  const text = configText({ witnesses: WITNESSES, sandbox }).replace(/^( +)# (- |\w+: )/gm, "$1$2");
  const config = load(text, {
    WITNESS_TOKEN: "made-up-token-0123456789",
    FENCEWALK_HOOK_SECRET: `whsec_${"A".repeat(32)}`,
  });
  expect(config.witnesses).toHaveLength(2);
  expect(config.alerts).toHaveLength(1);
  expect(config.sandboxes).toMatchObject([
    { boundary: "gvisor", files: { via: { type: "ssh" } }, caches: [{ type: "npm" }] },
  ]);
});
