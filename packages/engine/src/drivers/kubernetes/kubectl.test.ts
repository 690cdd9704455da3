import { expect, test } from "vitest";
import { hostNamespacesIn } from "./kubectl.ts";

test.each([
  ["hostPID= hostIPC=", []],
  ["hostPID=true hostIPC=false", ["process-namespace"]],
  ["hostPID= hostIPC=true", ["ipc-namespace"]],
  ["Welcome!", undefined],
  ["", undefined],
])("the line %j gives the host's namespaces %j", (line, names) => {
  expect(hostNamespacesIn(line)).toEqual(names);
});
