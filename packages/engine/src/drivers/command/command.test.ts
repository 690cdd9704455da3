import { expect, test } from "vitest";
import { command } from "./command.ts";

test.each([
  "the input device is not a TTY",
  "cannot attach stdin to a TTY-enabled container because stdin is not a terminal",
])("Docker's %j gets a remedy", (said) => {
  const [, remedy] = command.remedies.rules().find(([pattern]) => pattern.test(said));
  expect(remedy).toContain("Take -t out");
});
