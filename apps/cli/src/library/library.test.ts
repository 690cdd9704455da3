// Nothing here gets as far as a probe. lab/package/tarball.test.ts audits with the installed library.
import { expect, test } from "vitest";
import { audit, FencewalkError } from "./index.ts";
import { requestOf } from "./options.ts";

/** It has nothing to enter, whatever the options come to. */
const config = { profiles: {} };
const circular = { sandboxes: [] };
circular.sandboxes.push(circular);

test.each([
  [undefined, "bad_options", "options: "],
  [{}, "bad_options", "options.config: Give a file's path"],
  [{ config: null }, "bad_options", "options.config"],
  [{ config: 7 }, "bad_options", "options.config"],
  [{ config: circular }, "bad_options", "options.config"],
  [{ config: Promise.resolve(config) }, "bad_options", "options.config"],
  [{ config: new URL("http://127.0.0.1/f.yaml") }, "bad_options", "options.config"],
  [{ config, sandbox: ["a"] }, "bad_options", '"sandbox"'],
  [{ config, sandboxes: [] }, "bad_options", "options.sandboxes: Name one"],
  [{ config, signal: new AbortController() }, "bad_options", "options.signal"],
  [{ config, env: { PORT: 1 } }, "bad_options", "options.env.PORT"],
  [{ config, docker: "a" }, "bad_options", 'give "profile" and one of'],
  [{ config, profile: "p", docker: undefined }, "bad_options", 'give "profile" and one of'],
  [{ config, profile: "p", docker: "a", sandboxes: ["a"] }, "bad_options", 'no "sandboxes"'],
  [{ config, profile: "p", docker: "a", ssh: "b" }, "bad_options", "More than one"],
  [{ config, profile: "p", docker: "-a" }, "bad_options", "options.docker: Give one with no"],
  [{ config, profile: "p", docker: "a" }, "bad_config", 'no profile named "p"'],
  [{ config, env: process.env }, "bad_config", "no sandbox to audit"],
  [{ config: new URL("file:///absent/f.yaml") }, "bad_config", "/absent/f.yaml: there is no such"],
  [{ config: { ...config, probes: "${PATH}" }, env: {} }, "bad_config", "PATH is not set"],
  [{ config, signal: AbortSignal.abort() }, "aborted", "aborted"],
])("call %# is refused", async (options, code, message) => {
  const error = await audit(options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(FencewalkError);
  expect([error.code, error.message]).toEqual([code, expect.stringContaining(message)]);
});

test("an option that is undefined counts as left out", () => {
  const options = { config, profile: "p", ssh: "me@box", docker: undefined, namespace: undefined };
  expect(requestOf(options).scope).toMatchObject({
    profile: "p",
    wayIn: { name: "me-box", driver: { type: "ssh", target: "me@box" } },
  });
});
