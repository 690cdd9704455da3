import { expect, test } from "vitest";
import { remedyFor } from "./remedies.ts";

test.each([
  "the input device is not a TTY",
  "cannot attach stdin to a TTY-enabled container because stdin is not a terminal",
])("Docker's %j gets a remedy", (stderrTail) =>
  expect(remedyFor({ type: "command", wrapper: [] }, { stderrTail, stdout: "" })).toContain(
    "Take -t out",
  ),
);
