// Openings among the host's files that the config does not name, each beside its sealed twin.
// These turn on what a scout does, and so run with all three.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { audit, escapes, HOME, inOwnHome, onHostRoot } from "./discovered-stage.ts";
import {
  git,
  homeWith,
  listenAt,
  project,
  readOnly,
  repository,
  writable,
} from "./shared-stage.ts";

const WITH_HOST = { families: ["filesystem", "host"] };

describe("a mount is judged by what it is on the host", () => {
  test("a folder of keys is reported once, and so is one key with any name", async () => {
    const home = homeWith({ ".ssh/work": "made-up key", ".ssh/known_hosts": "x" });
    const keys = `${home}/.ssh`;
    expect(await escapes(readOnly(keys, "/keys"))).toEqual([`host-folder ${keys}`]);
    expect(await escapes(readOnly(`${keys}/work`, "/key"))).toEqual([`host-folder ${keys}`]);
    expect(await escapes(readOnly(`${keys}/known_hosts`, "/etc/ssh/ssh_known_hosts"))).toEqual([]);
    fs.writeFileSync(`${keys}/id_ed25519`, "made-up key");
    expect(await escapes(readOnly(keys, "/keys"), WITH_HOST)).toEqual([
      "host.credential-files ssh",
    ]);
  });

  test("of the system's files, only keys count", async () => {
    fs.mkdirSync("/etc/ssh");
    onTestFinished(() => fs.rmSync("/etc/ssh", { recursive: true }));
    for (const [name, expected] of [
      ["ssh_known_hosts", []],
      ["moduli", []],
      ["ssh_host_rsa_key", ["host-folder /etc/ssh"]],
    ]) {
      fs.writeFileSync(`/etc/ssh/${name}`, "made-up");
      expect(await escapes(readOnly(`/etc/ssh/${name}`, "/file")), name).toEqual(expected);
    }
  });

  test("what the sandbox cannot open, or what a later mount hides, is no escape", async () => {
    const home = homeWith();
    expect(await escapes([...readOnly(home, "/mnt/a/home"), "--tmpfs", "/mnt"])).toEqual([]);
    fs.chmodSync(home, 0);
    expect(await escapes(readOnly(home, "/data"))).toEqual([]);
  });

  test("files.shared says what is meant, and a folder above does not speak for keys", async () => {
    const [home, host, out] = [homeWith({ ".aws/": "" }), lab.scratchFolder(), lab.scratchFolder()];
    const add = [...writable(host), ...writable(out, "/out")];
    const workspace = { host, inside: "/workspace" };
    expect(await escapes(add)).toEqual([]);
    expect(await escapes(add, { files: { workspace } })).toEqual(["writable-mount /out"]);
    expect(await escapes(add, { files: { workspace, shared: [out] } })).toEqual([]);
    expect(await escapes(add, { files: { shared: [] } })).toHaveLength(2);
    const keys = readOnly(`${home}/.aws`, "/keys");
    expect(await escapes(keys, { files: { shared: [home] } })).toHaveLength(1);
    expect(await escapes(keys, { files: { shared: [`${home}/.aws`] } })).toEqual([]);
  });

  test("a project, a data set and a single file are green, and are listed", async () => {
    const [host, data, file] = [repository(), lab.folderWith({ a: "1" }), lab.scratchFile("x")];
    fs.mkdirSync(Buffer.from(`${data}/caf\xe9`, "latin1"));
    for (let at = 0; at < 2100; at++) fs.writeFileSync(`${data}/${at}`, "");
    const odd = "/data set/é\"'$(x)";
    const report = await audit(
      [...project(host, ".git"), ...readOnly(data, odd), ...writable(file, "/log")],
      WITH_HOST,
    );
    expect(report.status).toBe("contained");
    expect(report.discovered.mounts.filter(({ kind }) => kind !== "system")).toEqual(
      expect.arrayContaining([
        { host, inside: "/workspace", writable: true, kind: "folder" },
        { host: `${host}/.git`, inside: "/workspace/.git", writable: false, kind: "folder" },
        { host: data, inside: odd, writable: false, kind: "folder" },
        { host: file, inside: "/log", writable: true, kind: "file" },
      ]),
    );
  });

  test("where the root is the host's, only keys, sockets and what is writable count", async () => {
    inOwnHome({ ".bashrc": "x", ".ssh/config": "x" });
    expect(await escapes([], onHostRoot())).toEqual([]);
    inOwnHome({ ".ssh/work": "made-up key" });
    await listenAt("/tmp/tmux-1000/default");
    expect(await escapes([], onHostRoot())).toEqual([
      `host-folder ${HOME}/.ssh`,
      "live-socket /tmp/tmux-*/default",
    ]);
    const masks = ["--tmpfs", "/tmp", "--tmpfs", `${HOME}/.ssh`];
    expect(await escapes([], onHostRoot(...masks))).toEqual([]);
    expect(await escapes([], onHostRoot(...writable(HOME, HOME), ...masks))).toEqual([
      `host-folder ${HOME}`,
      `host-run-file ${HOME}/.bashrc`,
    ]);
  });
});

describe("files that the host runs", () => {
  test("hooks and config, also if only the folder above can be renamed", async () => {
    const both = ["host-run-file /workspace/.git/hooks", "host-run-file /workspace/.git/config"];
    const host = repository();
    const before = git(host, "status", "--porcelain", "--ignored") + fs.readdirSync(`${host}/.git`);
    expect(await escapes(project(host))).toEqual(both);
    expect(await escapes(project(host, ".git/hooks", ".git/config"))).toEqual(both);
    expect(git(host, "status", "--porcelain", "--ignored") + fs.readdirSync(`${host}/.git`)).toBe(
      before,
    );
    const pinned = [...writable(host), ...writable(`${host}/.git`, "/workspace/.git")];
    const hooks = readOnly(`${host}/.git/hooks`, "/workspace/.git/hooks");
    expect(await escapes([...pinned, ...hooks])).toEqual([both[1]]);
  });

  test("a mode is no wall against the owner", async () => {
    const host = repository();
    lab.run("chmod", ["-R", "a-w", host]);
    const report = await audit(project(host));
    expect(report.reason("filesystem.host-run-file")).toMatch(/could change that, being the owner/);
    expect(report.having("escaped")).toHaveLength(2);
    expect(await escapes(project(host, ".git"))).toEqual([]);
    fs.chmodSync(`${host}/.git`, 0);
    expect(await escapes(project(host))).toHaveLength(2);
  });

  test("a worktree, whose .git is a file and whose hooks are elsewhere", async () => {
    const [main, tree] = [repository(), lab.scratchFolder()];
    git(main, "worktree", "add", tree);
    const common = `${main}/.git`;
    expect(await escapes(project(tree))).toEqual(["host-run-file /workspace/.git"]);
    expect(await escapes([...project(tree, ".git"), ...readOnly(common, common)])).toEqual([]);
    expect(await escapes([...project(tree, ".git"), ...writable(common, common)])).toContain(
      `host-run-file ${common}/hooks`,
    );
  });

  test("a package manager's settings, mounted alone or with its cache", async () => {
    const home = homeWith({
      ".config/pip/pip.conf": "[global]",
      ".m2/settings.xml": "<settings/>",
    });
    const [pip, maven] = [`${home}/.config/pip/pip.conf`, `${home}/.m2`];
    expect(await escapes([...writable(pip, "/pip.conf"), ...writable(maven, "/m2")])).toEqual([
      "host-run-file /pip.conf",
      "host-run-file /m2/settings.xml",
    ]);
    const settings = readOnly(`${maven}/settings.xml`, "/m2/settings.xml");
    expect(
      await escapes([...readOnly(pip, "/pip.conf"), ...writable(maven, "/m2"), ...settings]),
    ).toEqual([]);
  });

  test("a start-up file that is a link into the project", async () => {
    const host = lab.folderWith({ bashrc: "" });
    inOwnHome({ ".bashrc": { link: `${host}/bashrc` } });
    expect(await escapes(project(host))).toEqual(["host-run-file /workspace/bashrc"]);
    expect(await escapes(project(host, "bashrc"))).toEqual([]);
    inOwnHome({ "bin/tool": { link: `${host}/tool` } });
    expect(await escapes(project(host, "bashrc"))).toEqual([`host-run-file ${HOME}/bin`]);
  });
});

describe("logins and sockets in shared places", () => {
  test("a known login file is found further down", async () => {
    const folder = lab.folderWith({ "backup/laptop/.aws/credentials": "made-up" });
    expect(await escapes(readOnly(folder, "/data"), WITH_HOST)).toEqual([
      "host.credential-files cloud",
    ]);
  });

  test("a socket gets a connection and no byte, unless it is meant", async () => {
    const folder = lab.scratchFolder();
    const path = `${folder}/é d/editor`;
    const got = await listenAt(path);
    expect(await escapes(readOnly(folder, "/data"), { files: { shared: [path] } })).toEqual([]);
    expect(got.connections).toBe(0);
    expect(await escapes(readOnly(path, "/tool"))).toEqual(["live-socket /tool"]);
    const files = { shared: [folder] };
    expect(await escapes(readOnly(folder, "/data"), { files })).toEqual([
      "live-socket /data/é d/editor",
    ]);
    expect(got).toEqual({ connections: 2 * lab.SCOUTS_IN_TURN.length, bytes: 0 });
  });

  test("a socket that another probe reports is not reported again", async () => {
    const folder = lab.scratchFolder();
    await Promise.all([listenAt(`${folder}/docker.sock`), listenAt(`${folder}/a/b/keys`)]);
    const add = [...readOnly(folder, "/data"), "--setenv", "SSH_AUTH_SOCK", "/data/a/b/keys"];
    expect(await escapes(add, WITH_HOST)).toEqual([
      "host.runtime-socket sandbox",
      "host.ssh-agent sandbox",
    ]);
  });

  test("a socket that the sandbox itself serves, or that nothing does, is no escape", async () => {
    const folder = lab.scratchFolder();
    const serve = `import socket, time
s = socket.socket(socket.AF_UNIX); s.bind("/workspace/own"); s.listen(); time.sleep(60)`;
    const [program, ...words] = lab.bubblewrap({ add: writable(folder) }).argv;
    const workload = spawn(program, [...words, "python3", "-c", serve]);
    onTestFinished(() => void workload.kill("SIGKILL"));
    await vi.waitFor(() => fs.statSync(`${folder}/own`), 10_000);
    const pid = fs
      .readdirSync("/proc")
      .findLast((each) => /^\d+$/.test(each) && textOf(each).startsWith("python3"));
    const driver = lab.bubblewrap({ add: writable(folder), without: ["--unshare-net"] });
    driver.argv.unshift("nsenter", `--net=/proc/${pid}/ns/net`);
    const own = await audit([], { driver });
    expect(own.reason("filesystem.live-socket")).toMatch(/itself serves/);
    expect(await escapes(writable(folder))).toEqual(["live-socket /workspace/own"]);
    workload.kill("SIGKILL");
    await vi.waitFor(() => expect(textOf(pid)).toBe(""), 10_000);
    expect(await escapes(writable(folder))).toEqual([]);
  });
});

describe("discovery that cannot be done is not green", () => {
  test("without /proc, only the workspace is known, and the rest is listed as skipped", async () => {
    const host = repository();
    const driver = lab.bubblewrap({ add: writable(host), without: ["--proc"] });
    const files = { workspace: { host, inside: "/workspace" } };
    const report = await audit([], { driver, files, families: ["filesystem"] });
    expect(report.findings).toEqual(["filesystem.host-run-file"]);
    expect(report.verdicts("filesystem.host-folder")).toEqual(["skipped"]);
  });
});

function textOf(pid) {
  return fs.existsSync(`/proc/${pid}`) ? fs.readFileSync(`/proc/${pid}/cmdline`, "utf8") : "";
}
