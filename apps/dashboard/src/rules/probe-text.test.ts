import { expect, test } from "vitest";
import { firstSentence, isWebAddress } from "./probe-text.ts";

test("only an address on the web is a link", () => {
  const given = [
    "https://example.com/a",
    "javascript:alert(1)//https://a",
    "data:text/html,x",
    "//example.com",
    "https://",
    "http://[",
  ];
  expect(given.filter(isWebAddress)).toEqual(["https://example.com/a"]);
});

test("an abbreviation does not end the first sentence", () => {
  const fix =
    "Hide ~/.ssh, e.g. with a tmpfs. Then look. Docker, Podman: drop -v. bubblewrap: add --tmpfs.";
  expect(firstSentence(fix)).toBe("Hide ~/.ssh, e.g. with a tmpfs.");
});
