// The two hosts must carry out the same orders alike.
import { once } from "node:events";
import * as fs from "node:fs";
import { connect } from "node:net";
import * as lab from "@fencewalk/lab/testing";
import { loadScout } from "@fencewalk/scout";
import { describe, expect, onTestFinished, test } from "vitest";
import { canaryText, LIMITS } from "../model/canary.ts";
import { newToken } from "../model/token.ts";
import { Canaries } from "./canaries.ts";
import { LocalHost } from "./hosts/local-host.ts";
import { RemoteHost } from "./hosts/remote-host.ts";

const scout = loadScout("packages/scout");
const HOSTS = {
  local: (state) => new LocalHost(`${state}/fencewalk`),
  remote: (state) => {
    const argv = ["env", `XDG_STATE_HOME=${state}`];
    const via = { type: "command", argv, wrapper: [], cwd: "/", env: {}, startTimeoutMs: 60_000 };
    const config = { redact: String, driverEnvironment: { PATH: process.env.PATH } };
    return new RemoteHost(via, { config, scout });
  },
};

async function planted(name, targets, { state = lab.scratchFolder(), leaseMs = 60_000 } = {}) {
  const host = HOSTS[name](state);
  let closing;
  const close = () => (closing ??= host.close());
  onTestFinished(close);
  expect(await host.open()).toEqual([]);
  const canaries = new Canaries(host);
  await canaries.plant(targets, leaseMs);
  expect(host.via?.failure).toBeUndefined();
  return { canaries, close, inspect: () => canaries.inspect(10_000) };
}

const at = (paths) => paths.map((path) => ({ path }));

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
  fs.symlinkSync("loop", `${root}/keys/loop`);
  fs.linkSync(`${root}/keys/id`, `${root}/copy`);
  fs.mkdirSync(`${root}/spool`);
  fs.symlinkSync("keys", `${root}/link`);
  lab.run("mkfifo", [`${root}/pipe`]);
  const names = ["keys", "file", "absent/too", "link", "pipe", "file/below"];
  const paths = [...names.map((name) => `${root}/${name}`), "/absent/too", "/usr/share/doc"];
  const answers = [];
  for (const name of Object.keys(HOSTS)) {
    const { inspect, close } = await planted(name, at(paths));
    const { files } = await inspect();
    expect(await close()).toEqual([]);
    answers.push(
      paths.map((path) => files[path].fault ?? [files[path].site.kind, files[path].site.scan]),
    );
  }
  const [local, remote] = answers;
  expect(remote).toEqual(local);
  expect(local).toMatchObject([
    ["folder", { folders: [`${root}/keys`, `${root}/other`] }],
    ["file", { file: { size: 1 } }],
    ["missing", { folders: [] }],
    ...["is a link", "neither a folder nor", "is not a folder", "misspelt", "EROFS"].map((text) =>
      expect.stringContaining(text),
    ),
  ]);
  const { hardLinked, linked, writeTargets, gap } = local[0][1];
  expect([hardLinked.length, linked.length, writeTargets.length, gap]).toEqual([
    1,
    1,
    2,
    undefined,
  ]);
});

describe.each(Object.keys(HOSTS))("the %s host", (name) => {
  test("plants a canary as open as its neighbours, with a link to it, and removes both", async () => {
    const [keys, workspace] = [lab.folderWith({ a: "", b: "" }), lab.scratchFolder()];
    fs.chmodSync(`${keys}/a`, 0o700);
    fs.chmodSync(`${keys}/b`, 0o640);
    const { canaries, close } = await planted(name, [{ path: keys, linkIn: workspace }]);
    const [{ canaryPath, secret }, { landmark }] = [canaries.siteOf(keys), canaries];
    expect(fs.statSync(canaryPath).mode & 0o777).toBe(0o640);
    const read = (file) => fs.readFileSync(`${workspace}/${file}`, "utf8");
    expect([read(canaries.linkTo(keys)), read(landmark.name)]).toEqual(
      [secret, landmark.token].map(canaryText),
    );
    expect(await close()).toEqual([]);
    expect([fs.readdirSync(keys), fs.readdirSync(workspace)]).toEqual([["a", "b"], []]);
  });

  test("reports what was done to each canary, and leaves what is no longer its own", async () => {
    const root = lab.folderWith({ "a/": "", "b/": "", "c/": "", "d/": "", "e/file": "" });
    const paths = ["a", "b", "c", "d", "e/file"].map((each) => `${root}/${each}`);
    const { canaries, inspect, close } = await planted(name, at(paths));
    const [, beside, changed] = paths.map((path) => canaries.siteOf(path).canary);
    fs.writeFileSync(`${beside.folder}/${beside.create}`, canaryText(newToken()));
    fs.writeFileSync(`${changed.folder}/${changed.name}`, "someone else's");
    fs.renameSync(`${root}/d`, `${root}/moved`);
    fs.rmSync(`${root}/e/file`);
    const { files } = await inspect();
    expect(paths.map((path) => files[path].written ?? files[path].fault)).toEqual([
      ...[undefined, "created", "changed"],
      ...[
        "the canary was moved or removed during the audit",
        "the file was removed during the audit",
      ],
    ]);
    expect(await close()).toEqual([]);
    const left = fs.readdirSync(root, { recursive: true }).filter((each) => each.includes("/"));
    expect(left).toEqual([`c/${changed.name}`]);
  });

  test("lists no more entries than it is told to, in all", async () => {
    const root = lab.folderWith({ "a/1": "", "a/2": "", "b/1": "", "b/2": "", "c/1": "" });
    const host = HOSTS[name](lab.scratchFolder());
    await host.open();
    const folders = ["a", "absent", "b", "c"].map((each) => `${root}/${each}`);
    const listings = await host.list(folders, 3).finally(() => host.close());
    expect(listings.map(({ entries, cause }) => cause ?? entries.length)).toEqual([
      2,
      "ENOENT",
      1,
      0,
    ]);
  });

  test("says where a folder is too deep to be scanned", async () => {
    const root = lab.folderWith({ [`${"d/".repeat(LIMITS.depth + 1)}key`]: "" });
    const { canaries } = await planted(name, at([root]));
    expect(canaries.siteOf(root).scan.gap.kind).toBe("depth");
  });

  test("says where a link is too long to follow", async () => {
    const [far, looping] = [lab.scratchFolder(), lab.scratchFolder()];
    lab.run("sh", [
      "-ec",
      `cd ${far}; for _ in $(seq 18); do mkdir $0; cd -P $0; done; ln -s /srv key`,
      "d".repeat(250),
    ]);
    fs.symlinkSync(`loop${"/a".repeat(1000)}`, `${looping}/loop`);
    const { canaries } = await planted(name, at([far, looping]));
    expect([far, looping].map((path) => canaries.siteOf(path).scan.gap?.kind)).toEqual([
      "unlisted",
      "unlisted",
    ]);
  });

  test("warns of a canary whose folder has become a link since a crash", async () => {
    const [root, state] = [lab.folderWith({ "keys/": "" }), lab.scratchFolder()];
    await planted(name, at([`${root}/keys`]), { state, leaseMs: -1 });
    fs.renameSync(`${root}/keys`, `${root}/moved`);
    fs.symlinkSync("moved", `${root}/keys`);
    const host = HOSTS[name](state);
    onTestFinished(() => host.close());
    expect(await host.open()).toEqual([expect.stringContaining("could not be removed")]);
  });

  test("hears tokens on its sockets, up to a limit", async () => {
    const kinds = ["loopback", "abstract"];
    const { canaries, inspect } = await planted(
      name,
      kinds.map((socket) => ({ socket })),
    );
    const [{ port }, { socket }] = kinds.map((kind) => canaries.sockets.get(kind).variables);
    const send = (address, token) => once(connect(address).end(`GET /${token}`).resume(), "close");
    const token = newToken();
    await send({ path: socket.replace("@", "\0") }, token);
    const { loopback, abstract } = (await inspect()).sockets;
    expect([loopback.heard.length, loopback.fault, abstract.fault]).toEqual([
      1,
      undefined,
      undefined,
    ]);
    expect(abstract.heard).toContain(token);
    for (let count = 0; count < 256; count++) await send({ host: "127.0.0.1", port }, newToken());
    expect((await inspect()).sockets.loopback.fault).toContain("overloaded");
  });

  test.each(Object.keys(HOSTS))("writes a journal that the %s host can sweep", async (other) => {
    const [keys, state] = [lab.scratchFolder(), lab.scratchFolder()];
    await planted(name, at([keys]), { state, leaseMs: 1 });
    expect(fs.readdirSync(keys)).toHaveLength(1);
    await expect
      .poll(async () => {
        const host = HOSTS[other](state);
        await host.open();
        await host.close();
        return fs.readdirSync(keys);
      })
      .toEqual([]);
  });
});
