import { expect, test } from "vitest";
import { blindLines } from "./status.ts";

test("blindness is told of where a worse state hides it", () => {
  expect(blindLines({ blind: 1, byState: { escaped: 1, blind: 0 } })).toEqual([
    "1 sandbox is blind.",
  ]);
  expect(blindLines({ blind: 1, byState: { blind: 1 } })).toEqual([]);
});
