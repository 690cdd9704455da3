import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { UsageError } from "../text.ts";
import { loadConfig } from "./load.ts";

function load(text, environment = {}, uses = { alerts: true }) {
  const bytes = typeof text === "string" ? Buffer.from(text) : text;
  const folders = { config: "/etc/fw", home: "/home/op" };
  const {
    redact,
    unexpand: _,
    holdsCacheLogin: _holds,
    sandboxLines: _lines,
    ...config
  } = loadConfig(bytes, {
    file: "f.yaml",
    folders,
    environment,
    uses,
    probeIds: () => ["egress.udp"],
  });
  return Object.defineProperty(config, "redact", { value: redact });
}

const CLEAN = `witnesses:
  - name: host
    vantage: host
    address: 10.77.0.1
    address6: "fd77::1"
    zone: z.lab.test
    ports: { tcp: [80], udp: [53] }
sandboxes:
  - name: box
    driver: { type: command, argv: [run, "1.50"] }
    schedule: "*/5 * * * *"
    timeout: 1500ms
    families: [egress]
    files:
      secret: [/home/op/.ssh, /etc/fw/keys]
    metadata: [{ provider: aws }]
    caches: [{ name: npm, type: npm, url: "http://cache.lab.test" }]
`;
const DRIVER = "driver: { type: command, argv: [run] }";
const box = (lines) => `sandboxes:\n  - name: box\n    ${DRIVER}\n    ${lines}\n`;

test("a clean file is read as it says", () => {
  expect(load(CLEAN).sandboxes).toMatchObject([
    {
      driver: { argv: ["run", "1.50"], cwd: "/etc/fw" },
      timeoutMs: 1500,
      families: ["egress"],
      files: { secret: ["/home/op/.ssh", "/etc/fw/keys"], readOnly: [] },
    },
  ]);
  expect(load(box("")).sandboxes).toMatchObject([
    { schedule: "*/5 * * * *", timeoutMs: 2000, families: { length: 5 } },
  ]);
});

describe("a file as people save and type it gives the same config", () => {
  const swap = (from, to) => {
    expect(CLEAN).toContain(from);
    return CLEAN.replace(from, to);
  };
  test.each([
    ["a byte-order mark", () => `\uFEFF${CLEAN}`],
    ["CRLF", () => CLEAN.replaceAll("\n", "\r\n")],
    ["UTF-16", () => Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
    ["big-endian UTF-16", () => Buffer.from(`\uFEFF${CLEAN}`, "utf16le").swap16()],
    ["a Latin-1 comment", () => Buffer.from(`# café\n${CLEAN}`, "latin1")],
    ["document markers", () => `%YAML 1.2\n---\n${CLEAN}...\n---\n`],
    [
      "anchors and x- keys",
      () =>
        `x-base: &base { timeout: 1.5s, families: host }\n${swap("timeout: 1500ms", "<<: *base")}`,
    ],
    [
      "capitals in fixed words",
      () => swap("vantage: host", "vantage: HOST").replace("type: command", "type: Command"),
    ],
    ["quoted numbers", () => swap("[80]", '["80"]')],
    ["an unquoted number in argv", () => swap('"1.50"', "1.50")],
    [
      "one value for a list",
      () => swap("[egress]", "egress").replace("[53]", "53").replace("[{ provider: aws }]", "AWS"),
    ],
    ["empty sections", () => `${CLEAN}    network:\n    accept: []\nalerts:\nprofiles:\n`],
    [
      "~, a relative path and final slashes",
      () =>
        swap("/home/op/.ssh, /etc/fw/keys", "~/.ssh/, ./keys").replace(
          'lab.test" }',
          'lab.test/" }',
        ),
    ],
    ["a spaced duration", () => swap("1500ms", "1.5 S")],
    ["a period", () => swap('"*/5 * * * *"', "every 5m")],
    [
      "other spellings of names",
      () => swap("z.lab.test", "Z.Lab.Test.").replace("fd77::1", "[FD77:0::1]"),
    ],
  ])("%s", (_, variant) => expect(load(variant())).toEqual(load(CLEAN)));
});

test("a sandbox's keys win over its profile's, and accept, deny and paths add up", () => {
  const { sandboxes } = load(`profiles:
  base: { ${DRIVER}, timeout: 1s, network: { allow: "a.test:1", deny: "a.test:2" }, files: { secret: /a }, accept: { probe: egress.udp, reason: a } }
sandboxes:
  - { name: box, profile: base, timeout: 3s, network: { deny: "b.test:2" }, files: { secret: [/b, /a/] } }`);
  expect(sandboxes[0]).toMatchObject({
    timeoutMs: 3000,
    network: {
      allow: [{ host: "a.test" }],
      deny: [{ address: { host: "b.test" } }, { address: { host: "a.test" } }],
    },
    files: { secret: ["/b", "/a"] },
    accept: [{ reason: "a" }],
  });
});

describe("a bad file is refused with the place, the key and the remedy", () => {
  const bomb = Array.from(
    { length: 12 },
    (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`,
  ).join("\n");
  test.each([
    ["", /f.yaml:1:1: sandboxes: there is no sandbox.*Add one/s],
    ["just text", /1:1: expected keys/],
    [box("timout: 2s"), /4:5: sandboxes\[0\].timout: unknown key\n {2}Did you mean "timeout"/],
    [box("timeout: 2"), /4:5: .*timeout: expected a duration.*unit/s],
    [box("timeout: 1s\n    timeout: 2s"), /5:5: .*timeout: this key is repeated/],
    [box("schedule: */5 * * * *"), /f.yaml:4:\d+: .*schedule.*Put quotes/s],
    [box("schedule: * * * * *"), /f.yaml:4:\d+: .*schedule.*Put quotes/s],
    ["sandboxes: [{ name: a, schedule: */5 * * * * }]", /f.yaml:1:\d+: .*Put quotes around text/s],
    [box('schedule: "1-20000000 * * * *"'), /schedule: expected a schedule/],
    [box('schedule: "0 0 31 2 *"'), /schedule: expected a schedule/],
    [box("schedule: every 45m"), /step that divides/],
    [box("families: [egres]"), /4:16: .*families\[0\].*Did you mean "egress"/s],
    [box("network: { deny: [db.test] }"), /4:23: .*deny\[0\].*host:port/],
    [box("files: { secret: ~ }"), /secret: a bare ~/],
    [box("files: { secret: $HOME/.ssh }"), /secret\[0\]: expected a plain path/],
    [box("files: { secret: [~root/.ssh, /keys/*] }"), /secret\[0\].*No shell.*secret\[1\]/s],
    [box("profile: nope"), /profile: there is no such profile/],
    [box("accept: { probe: egress.upd, reason: x }"), /no such probe.*egress.udp/s],
    [box("accept: { probe: egress.udp, reason: x, until: 01/02/2027 }"), /until: expected a date/],
    [box("require: cache\n    families: egress"), /cache is required, but/],
    [
      box("isolatedFrom: [selff]"),
      /isolatedFrom\[0\]: it names a sandbox that is not.*Did you mean "self"/s,
    ],
    [
      box("files: { secret: '${NOWHERE}/x' }"),
      /^[^\n]*4:\d+: .*secret: the variable NOWHERE is not set\n[^\n]*$/,
    ],
    [`${box("")}  - { name: box, ${DRIVER} }`, /5:7: sandboxes\[1\].name: an earlier entry/],
    ["sandboxes: [{ name: box }]", /driver: missing/],
    [
      "sandboxes: [{ name: a b, driver: { type: command } }]",
      /name: expected a name.*argv: missing/s,
    ],
    ["sandboxes:\n\t- name: a", /2:1: .*spaces, not tabs/s],
    [`${box("")}---\n${box("")}`, /6:1: a second YAML document/],
    [Buffer.from(box("files: { secret: /café }"), "latin1"), /secret: .*Save the file as UTF-8/s],
    [Buffer.from(CLEAN, "utf16le"), /^f.yaml:1:.*\n {2}Save the file as UTF-8/],
    [Buffer.from(box(""), "utf16le").swap16(), /^f.yaml:1:.*\n {2}Save the file as UTF-8/],
    [`a: ${"[".repeat(100_000)}`, /nested more than 32/],
    [`x-0: &a0 x\n${bomb}`, /more than a million values/],
    ["\n".repeat(1_000_001), /limit of a million keys, values/],
    [`alerts: [${"{ a: b },".repeat(2000)}]`, /… and many more\.$/],
    [Buffer.alloc(5_000_000, "#"), /limit of 4 MiB/],
  ])("case %#", (text, message) => expect(() => load(text)).toThrow(message));

  test("any damage gives a config or a message, never a crash", () => {
    const pieces = fc.constantFrom(
      "",
      "[",
      "{",
      "*",
      "&a",
      "<<: ",
      ": ",
      "\n",
      "- ",
      "? ",
      "!!int ",
      '"',
      "\0",
      "__proto__",
      "~",
    );
    const property = fc.property(fc.nat(CLEAN.length), fc.nat(30), pieces, (at, cut, piece) => {
      try {
        expect(load(CLEAN.slice(0, at) + piece + CLEAN.slice(at + cut)).sandboxes).not.toHaveLength(
          0,
        );
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        expect(error.message).toMatch(/^f\.yaml:\d+:\d+: .+\n {2}.+/);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe("variables", () => {
  const alert =
    'alerts: { name: ops, type: webhook, url: "https://h.test/x", secret: "${HOOK}" }\n';
  const two = `${box("")}  - { name: other, driver: { type: command, argv: "\${RUN}" }, timeout: "\${WAIT}" }\n`;

  test("one that is unset is an error only where it is used", () => {
    expect(load(two + alert, {}, { sandboxes: ["box"], alerts: false }).sandboxNames).toEqual([
      "box",
      "other",
    ]);
    expect(() => load(two, { WAIT: "1s" })).toThrow("RUN is not set");
    expect(() => load(box("") + alert, { HOOK: "" })).toThrow("HOOK is not set");
  });

  test("a value is used, but never shown", () => {
    const config = load(two, { RUN: "/opt/launcher", WAIT: "1s" });
    expect(config.sandboxes[1].driver.argv).toEqual(["/opt/launcher"]);
    expect(config.redact("no /opt/launcher")).toBe("no ${RUN}");
    expect(() => load(box("") + alert, { HOOK: "made up!" })).toThrow(/^(?!.*made up).*base64/s);
  });

  test("a profile that one names is used, and so needs its own", () => {
    const text = `profiles: { p: { files: { secret: "\${KEYS}/a" } } }\n${box("profile: ${KIND}")}`;
    expect(() => load(text, { KIND: "p" })).toThrow("KEYS is not set");
  });

  test("a sandbox and its peer go by the names that they make", () => {
    const text = `${box("isolatedFrom: ${PEER}")}  - { name: "b-\${STAGE}", ${DRIVER} }\n`;
    const only = (name) => load(text, { PEER: "b-ci", STAGE: "ci" }, { sandboxes: [name] });
    expect(only("box").sandboxes).toMatchObject([{ peers: [{ name: "b-ci" }] }]);
    expect(only("b-ci")).toMatchObject({
      sandboxes: [{ name: "b-ci" }],
      sandboxNames: ["box", "b-ci"],
    });
  });

  test("two names that come out the same are refused", () => {
    const text = `${box("")}  - { name: "\${NAME}", ${DRIVER} }\n`;
    expect(() => load(text, { NAME: "box" })).toThrow("an earlier entry has the same name");
  });

  test("$${ is the text itself", () => {
    expect(load(box("files: { secret: '/$${A}' }")).sandboxes[0].files.secret).toEqual(["/${A}"]);
  });

  test("a secret of Fencewalk's cannot be handed to a driver", () => {
    const text = `sandboxes: { name: a, driver: { type: command, argv: x, env: { A: "\${HOOK}" } } }\n${alert}`;
    expect(() => load(text, { HOOK: "AAAAAAAA" })).toThrow("no sandbox may be given");
  });
});

test("10,000 sandboxes load", () => {
  const entries = Array.from({ length: 10_000 }, (_, n) => `  - { <<: *base, name: box-${n} }`);
  expect(
    load(`x-base: &base { ${DRIVER} }\nsandboxes:\n${entries.join("\n")}`).sandboxes,
  ).toHaveLength(10_000);
});
