import { expect, test } from "vitest";
import { whyRefused } from "./refused-target.ts";

test.each([
  ["eval-1/app", 'the * in eval-* does not stand for "/"'],
  ["eval-1.a@db", 'the * in eval-* does not stand for "@"'],
  ["jobs/pod-1:app", 'the * in jobs/pod-* does not stand for ":"'],
  ["eval-1.example.com", "with ssh, the * in eval-* does not stand for a dot"],
  ["eval-1..2", 'it may not contain ".."'],
  ["prod/1", "it is outside the profile's targets, which are eval-*, jobs/pod-*"],
])("%s is refused for its own cause", (target, cause) => {
  expect(whyRefused(target, ["eval-*", "jobs/pod-*"])).toBe(cause);
});
