import { expect, test } from "vitest";
import { parseProbe } from "./probe.ts";

const REST =
  "title: a\nseverity: low\ntries: b\nmatters: c\ntargets: ports\nattempts: [{ do: connect }]";

function adviceIn(lines) {
  const identity = { id: "egress.own", family: "egress" };
  const rules = { kinds: ["ports"], vet: () => [] };
  const { fix, fixParts } = parseProbe("p.yaml", Buffer.from(`${REST}\n${lines}`), identity, rules);
  return { fix, fixParts };
}

test("a plain fix is left as it is", () => {
  expect(adviceIn('fix: "Shut it. Docker: do a."')).toEqual({ fix: "Shut it. Docker: do a." });
});

test("advice for tools follows the general advice, in the order of the file", () => {
  expect(adviceIn("fix: Shut it.\nfixByTool: { Squid: do a., Docker Desktop: do b. }")).toEqual({
    fix: "Shut it. Squid: do a. Docker Desktop: do b.",
    fixParts: {
      general: "Shut it.",
      byTool: [
        { tool: "Squid", steps: "do a." },
        { tool: "Docker Desktop", steps: "do b." },
      ],
    },
  });
});

test("advice for tools may stand alone", () => {
  expect(adviceIn("fixByTool: { Squid: do a. }").fix).toBe("Squid: do a.");
});

test.each([
  ["", /p\.yaml:1:1: fix: missing/],
  ["fixByTool: {}", /fix: missing/],
  ["fixByTool: do a.", /7:1: fixByTool: expected names with values/],
  ["fixByTool: { Squid: }", /fixByTool\.Squid: missing/],
])("%j is refused", (lines, message) => expect(() => adviceIn(lines)).toThrow(message));
