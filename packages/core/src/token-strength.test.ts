import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { isEasyToGuess } from "./token-strength.ts";

test.each([
  "admin",
  "k3Xq9Zt1Lw7Pb5N",
  "passwordpassword",
  "ChangeMe-ChangeMe-1",
  "fencewalk-admin-token",
  "my-secret-token-1234",
  "qwertyuiopasdfghjkl",
  "0123456789abcdef".repeat(4),
  "x7Kp2m".repeat(10),
])("%s is easy to guess", (token) => expect(isEasyToGuess(token)).toBe(true));

test("random tokens are not, even short ones in hexadecimal", () => {
  const digests = Array.from({ length: 2000 }, (_, seed) =>
    createHash("sha256").update(`${seed}`).digest(),
  );
  const tokens = digests.flatMap((each) => [each.toString("hex", 0, 10), each.toString("base64")]);
  expect(tokens.filter(isEasyToGuess)).toEqual([]);
});
