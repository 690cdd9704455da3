import { expect, test } from "vitest";
import { losesEscape } from "./draft.ts";

const escaping = (...open) => [
  {
    results: ["egress.tcp", "host.runtime-socket"].map((probe) => ({
      probe,
      verdict: open.includes(probe) ? "escaped" : "contained",
    })),
  },
];

test("a second audit may add escapes, but another escape does not stand in for one that it lacks", () => {
  const [one, both] = [
    escaping("host.runtime-socket"),
    escaping("egress.tcp", "host.runtime-socket"),
  ];
  expect(losesEscape(one, both)).toBe(false);
  expect(losesEscape(escaping(), escaping())).toBe(false);
  expect(losesEscape(both, one)).toBe(true);
  expect(losesEscape(one, escaping())).toBe(true);
});
