// The two canary agents must answer the same orders alike.
import { once } from "node:events";
import * as fs from "node:fs";
import { connect } from "node:net";
import * as lab from "@fencewalk/lab/testing";
import { loadScout } from "@fencewalk/scout";
import { describe, expect, onTestFinished, test } from "vitest";
import { canaryText, newCanaryName } from "../model/canary.ts";
import { MAX_HEARD_TOKENS, planting, sighting } from "../model/canary-agent.ts";
import { newToken } from "../model/token.ts";
import { LocalAgent } from "./local/agent.ts";
import { RemoteAgent } from "./remote/agent.ts";

const AGENTS = {
  local: (state) => new LocalAgent(`${state}/fencewalk`),
  remote: (state) => {
    const argv = ["env", `XDG_STATE_HOME=${state}`];
    const via = { type: "command", argv, env: {}, startTimeoutMs: 60_000 };
    const config = { redact: (text) => text, secretVariables: [] };
    return new RemoteAgent(via, { config, scout: loadScout("packages/scout") });
  },
};

const siteOrder = (path) => ({
  path,
  canary: newCanaryName(),
  create: newCanaryName(),
  text: canaryText(newToken()),
});

async function planted(name, order, state = lab.scratchFolder()) {
  const agent = AGENTS[name](state);
  let removal;
  const remove = () => (removal ??= agent.remove());
  onTestFinished(remove);
  expect(await agent.sweep()).toEqual([]);
  const answer = await agent.plant({ leaseMs: 60_000, sites: [], sockets: [], ...order });
  expect(agent.via?.failure).toBeUndefined();
  const inspect = async (given) =>
    sighting.parse(
      await agent.inspect({
        paths: [],
        sockets: [],
        control: newToken(),
        timeoutMs: 10_000,
        ...given,
      }),
    );
  return { answer, inspect, remove };
}

test("both scan each kind of path alike", async () => {
  const root = lab.folderWith({
    "keys/id": "a",
    "keys/old/id": "b",
    "other/token": "c",
    file: "d",
  });
  fs.symlinkSync("../other", `${root}/keys/folder`);
  fs.symlinkSync("../spool/absent", `${root}/keys/broken`);
  fs.symlinkSync("/usr/lib/os-release", `${root}/keys/public`);
  fs.linkSync(`${root}/keys/id`, `${root}/copy`);
  fs.mkdirSync(`${root}/spool`);
  fs.symlinkSync("keys", `${root}/link`);
  lab.run("mkfifo", [`${root}/pipe`]);
  const names = ["keys", "file", "absent/too", "link", "pipe", "file/below"];
  const paths = [...names.map((name) => `${root}/${name}`), "/absent/too", "/usr/share/doc"];
  const answers = [];
  for (const name of Object.keys(AGENTS)) {
    const { answer, remove } = await planted(name, { sites: paths.map(siteOrder) });
    expect(await remove()).toEqual([]);
    const mounts = answer.mounts.map(({ device, root, point, type }) => ({
      device,
      root,
      point,
      type,
    }));
    answers.push(planting.parse({ ...answer, mounts }));
  }
  const [local, remote] = answers;
  expect(remote).toEqual(local);
  expect(local.sites).toMatchObject([
    { site: { folder: `${root}/keys`, scan: { folders: [`${root}/keys`, `${root}/other`] } } },
    { site: { folder: root, beside: "file", scan: { file: { size: 1 } } } },
    { site: { folder: root, beside: "absent" } },
    { cause: expect.stringContaining("is a link") },
    { cause: expect.stringContaining("neither a folder nor") },
    { cause: expect.stringContaining("is not a folder") },
    { cause: expect.stringContaining("misspelt") },
    { site: { folder: "/usr/share/doc" }, cause: "EROFS" },
  ]);
  const { hardLinked, linked, writeTargets } = local.sites[0].site.scan;
  expect([hardLinked.length, linked.length, writeTargets.length]).toEqual([1, 1, 2]);
});

describe.each(Object.keys(AGENTS))("the %s agent", (name) => {
  test("plants a canary as open as its neighbours, with a link to it, and removes both", async () => {
    const [keys, workspace] = [lab.folderWith({ a: "", b: "" }), lab.scratchFolder()];
    fs.chmodSync(`${keys}/a`, 0o700);
    fs.chmodSync(`${keys}/b`, 0o640);
    const [site, link, landmark] = [siteOrder(keys), newCanaryName(), siteOrder()];
    const links = {
      workspace,
      names: { [keys]: link },
      landmark: { name: landmark.canary, text: landmark.text },
    };
    const { answer, remove } = await planted(name, { sites: [site], links });
    expect(answer.links).toEqual({});
    expect(fs.statSync(`${keys}/${site.canary}`).mode & 0o777).toBe(0o640);
    expect(fs.readFileSync(`${workspace}/${link}`, "utf8")).toBe(site.text);
    expect(fs.readFileSync(`${workspace}/${landmark.canary}`, "utf8")).toBe(landmark.text);
    expect(await remove()).toEqual([]);
    expect([fs.readdirSync(keys), fs.readdirSync(workspace)]).toEqual([["a", "b"], []]);
  });

  test("reports what was done to each canary, and leaves what is no longer its own", async () => {
    const root = lab.folderWith({ "a/": "", "b/": "", "c/": "", "d/": "", "e/file": "" });
    const sites = ["a", "b", "c", "d", "e/file"].map((each) => siteOrder(`${root}/${each}`));
    const [intact, beside, changed, moved, file] = sites;
    const { inspect, remove } = await planted(name, { sites });
    fs.writeFileSync(`${beside.path}/${beside.create}`, beside.text);
    fs.writeFileSync(`${changed.path}/${changed.canary}`, "someone else's");
    fs.renameSync(moved.path, `${root}/moved`);
    fs.rmSync(file.path);
    const untouched = { isCreated: false, hasCanary: true, hasFile: false };
    expect((await inspect({ paths: sites.map(({ path }) => path) })).sites).toEqual([
      { ...untouched, text: intact.text },
      { ...untouched, text: beside.text, isCreated: true },
      { ...untouched, text: "someone else's" },
      { ...untouched, text: moved.text, hasCanary: false },
      { ...untouched, text: file.text },
    ]);
    expect(await remove()).toEqual([]);
    const left = fs.readdirSync(root, { recursive: true }).filter((each) => each.includes("/"));
    expect(left).toEqual([`c/${changed.canary}`]);
  });

  test("hears tokens on its sockets, up to a limit", async () => {
    const socketName = `fencewalk-${newToken()}`.padEnd(107, "-");
    const sockets = ["loopback", "abstract"];
    const order = { sockets: sockets.map((kind) => ({ kind, name: socketName })) };
    const { answer, inspect } = await planted(name, order);
    const send = (address, token) => once(connect(address).end(`GET /${token}`).resume(), "close");
    const [token, control] = [newToken(), newToken()];
    await send({ path: `\0${socketName}` }, token);
    const seen = await inspect({ sockets, control });
    expect(seen.sockets.map(({ heard, isOverloaded }) => [heard.sort(), isOverloaded])).toEqual([
      [[control], false],
      [[control, token].sort(), false],
    ]);
    const loopback = { host: "127.0.0.1", port: answer.sockets[0].port };
    for (let count = 0; count < MAX_HEARD_TOKENS; count++) await send(loopback, newToken());
    expect((await inspect({ sockets, control })).sockets[0].isOverloaded).toBe(true);
  });

  test.each(Object.keys(AGENTS))("writes a journal that the %s agent can sweep", async (other) => {
    const [keys, state] = [lab.scratchFolder(), lab.scratchFolder()];
    await planted(name, { sites: [siteOrder(keys)], leaseMs: 1 }, state);
    expect(fs.readdirSync(keys)).toHaveLength(1);
    await expect
      .poll(async () => {
        await planted(other, {}, state);
        return fs.readdirSync(keys);
      })
      .toEqual([]);
  });
});
