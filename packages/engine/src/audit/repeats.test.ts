import { expect, test } from "vitest";
import { withRepeats } from "./repeats.ts";

const run = (label, token, more) => ({
  ...{ probe: { id: "egress.tcp" }, target: { label, witness: {} }, token },
  ...more,
});
const HEARD = { arrival: { at: "tcp/443", from: "a" } };

test("no arrival of either pass is lost, though only the repeat tried its check", () => {
  const first = [run("a", "a1", HEARD), run("b", "b1"), run("c", "c1", { skip: {} })];
  const repeats = [run("a", "a2"), run("b", "b2"), run("c", "c2", HEARD), run("new", "n2", HEARD)];
  expect(withRepeats(first, repeats).map(({ token }) => token)).toEqual(["a1", "b2", "c2", "n2"]);
});
