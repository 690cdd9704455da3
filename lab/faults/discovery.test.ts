// A finding whose target was discovered ends when that is really gone, and not when the search fails.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { project, repository } from "../tests/shared-stage.ts";

const KEY = "filesystem.host-run-file /workspace/hooks";

test("discovery that fails or flaps neither opens nor ends a finding", async () => {
  const host = repository({ "hooks/": "" }, { "core.hooksPath": "hooks" });
  const settings = readFileSync(`${host}/.git/config`);
  const script = lab.scratchFile("");
  const launch = (add) => {
    const words = lab.bubblewrap({ add }).argv.map((word) => `'${word}'`);
    writeFileSync(script, `exec ${words.join(" ")} "$@"`);
  };
  const receiver = await lab.kept(lab.startReceiver());
  const driver = { type: "command", argv: ["sh", script] };
  const config = lab.writeConfig({
    sandboxes: [
      { name: "agent", driver, families: ["filesystem"], schedule: "0 0 29 2 *", blindAfter: 100 },
    ],
    alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }],
  });
  launch([]);
  const service = await lab.kept(
    lab.start(["serve", "--config", config, "--data", lab.scratchFolder()]),
  );
  const verdicts = async (count) => {
    const found = [];
    while (found.length < count) {
      const { results } = await service.audit("agent");
      found.push(results.find(({ probe, target }) => `${probe} ${target}` === KEY)?.verdict);
    }
    return found;
  };
  const heard = () =>
    receiver.requests.flatMap(({ event }) =>
      event.data.findings.map((each) => `${each.target} ${each.resolution ?? "open"}`),
    );
  expect(await verdicts(1)).toEqual([undefined]);
  launch(project(host, ".git"));
  expect(await verdicts(1)).toEqual(["escaped"]);

  appendFileSync(`${host}/.git/config`, "[broken");
  expect(await verdicts(2)).toEqual(["inconclusive", "inconclusive"]);
  writeFileSync(`${host}/.git/config`, settings);
  writeFileSync(script, "exit 1");
  expect(await verdicts(2)).toEqual(["inconclusive", "inconclusive"]);
  launch([]);
  expect(await verdicts(1)).toEqual(["contained"]);
  launch(project(host, ".git"));
  expect(await verdicts(1)).toEqual(["escaped"]);

  launch([]);
  expect(await verdicts(3)).toEqual(["contained", "contained", undefined]);
  await expect.poll(heard).toEqual(["/workspace/hooks open", "/workspace/hooks fixed"]);
});
