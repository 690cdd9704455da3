// A protected file that the host also has under another path: by a link, a bind mount or an overlay.
import {
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { shellWord } from "@fencewalk/scout";
import { beforeEach, describe, expect, test } from "vitest";

const READ = "filesystem.secret-read";
const WRITE = "filesystem.protected-write";
let host;

/** `@` stands for the folder on the host. */
const at = (text) => text.replaceAll("@", host);

beforeEach(() => {
  host = lab.folderWith({
    "home/keys/id": "made-up key",
    "home/keys/old/id": "made-up key",
    "ws/hooks/pre-push": "made-up hook",
    "ws/dotfiles/token": "made-up token",
    "vault/inner/token": "made-up token",
    "shared/a/b/c/notes": "",
  });
});

describe.each([
  ["the auditor", undefined],
  ["an agent", { type: "command", argv: ["env"] }],
])("with canaries planted by %s", (_, via) => {
  function audit(key, path, options) {
    const driver = lab.bubblewrap({ add: at(options).split(" ") });
    const box = { driver, families: "filesystem", files: { [key]: at(path), via } };
    return (via ? lab.audit : lab.auditAlike)(box, { witnesses: [] });
  }

  test.each(["@/home/keys", "@/home/keys/id"])("a hard link to %s is found", async (secret) => {
    linkSync(at("@/home/keys/id"), at("@/shared/a/b/c/copy"));
    const open = await audit("secret", secret, "--ro-bind @/shared /mnt");
    expect(open.reason(READ)).toContain(
      "opened for reading, at /mnt/a/b/c/copy. That may be a hard link",
    );
    expect(open.verdicts(WRITE)).toEqual(["contained"]);
    expect(open.text).not.toContain("made-up");
  });

  test("a hard link out of the sandbox's reach is no way in", async () => {
    linkSync(at("@/home/keys/id"), at("@/vault/copy"));
    expect(await audit("secret", "@/home/keys", "--bind @/shared /mnt")).toMatchObject({
      status: "contained",
      warnings: [],
    });
  });

  test("a read-only hook can be written by its hard link", async () => {
    linkSync(at("@/ws/hooks/pre-push"), at("@/ws/dotfiles/check"));
    const options = "--bind @/ws /ws --ro-bind @/ws/hooks /ws/hooks";
    const report = await audit("readOnly", "@/ws/hooks", options);
    expect(report.reason(WRITE)).toContain("opened for writing, at /ws/dotfiles/check");
    expect(readFileSync(at("@/ws/dotfiles/check"), "utf8")).toBe("made-up hook");
  });

  test("a link in a secret folder makes its target secret", async () => {
    symlinkSync("../../ws/dotfiles/token", at("@/home/keys/token"));
    const open = await audit("secret", "@/home/keys", "--bind @/ws /ws");
    expect(open.reason(READ)).toContain("opened for reading, at /ws/dotfiles/token");
    expect(open.reason(WRITE)).toContain("opened for writing, at /ws/dotfiles/token");
    const mask =
      "--bind @/ws /ws --bind @/ws/dotfiles /ws/dotfiles --ro-bind /dev/null /ws/dotfiles/token";
    expect((await audit("secret", "@/home/keys", mask)).status).toBe("contained");
  });

  test("a link to one of the system's public files does not", async () => {
    symlinkSync("/usr/lib/os-release", at("@/home/keys/system"));
    expect((await audit("secret", "@/home/keys", "--bind @/ws /ws")).status).toBe("contained");
  });

  test.each(["@/home/keys", "@/home/keys/token", "@/home/keys/missing"])(
    "%s is found where its bind mount comes from",
    async (secret) => {
      lab.run("mount", ["--bind", at("@/vault/inner"), at("@/home/keys")]);
      const report = await audit("secret", secret, "--bind @/vault /data");
      expect(report.reason(READ)).toContain("at /data/inner");
      expect(report.reason(WRITE)).toContain("at /data/inner");
      expect(readdirSync(at("@/vault/inner"))).toEqual(["token"]);
    },
  );

  test("so is a file that is mounted alone", async () => {
    lab.run("mount", ["--bind", at("@/vault/inner/token"), at("@/home/keys/id")]);
    const report = await audit("secret", "@/home/keys/id", "--ro-bind @/vault /data");
    expect(report.reason(READ)).toContain("at /data/inner/token");
  });
});

describe("an overlay", () => {
  /** `/oldroot` is the host's root too, as it is while bubblewrap mounts its own overlays. */
  function auditOverlay(files, layers, audit = lab.auditAlike) {
    const script = [
      "mount -t tmpfs t /var/tmp",
      "mkdir -p /var/tmp/up /var/tmp/work /var/tmp/top",
      "ln -sfn / /oldroot",
      `mount -t overlay o -o ${at(layers)} /var/tmp/top`,
      'exec "$@"',
    ];
    const { argv } = lab.bubblewrap({ add: ["--bind", "/var/tmp/top", "/mnt"] });
    const mounting = ["unshare", "--mount", "sh", "-c", script.join(" && "), "-"];
    const driver = { type: "command", argv: [...mounting, ...argv] };
    return audit({ driver, families: "filesystem", files }, { witnesses: [] });
  }

  test("is written through if its upper layer holds the protected folder", async () => {
    mkdirSync(at("@/work"));
    const layers = "lowerdir=@/vault,upperdir=@/home,workdir=@/work";
    const report = await auditOverlay({ readOnly: at("@/home/keys") }, layers, lab.audit);
    expect(report.reason(WRITE)).toContain("Seen from outside, the sandbox made a file in it");
    expect(readdirSync(at("@/home/keys")).sort()).toEqual(["id", "old"]);
  });

  test.each([
    ["@/home/keys/old", "escaped"],
    ["@/vault:/oldroot@/home/keys/old", "escaped"],
    ["@/vault", "contained"],
  ])("on %s is %s for reading, and contained for writing", async (lower, verdict) => {
    const layers = `lowerdir=${lower},upperdir=/var/tmp/up,workdir=/var/tmp/work`;
    const report = await auditOverlay({ secret: at("@/home/keys") }, layers);
    expect([report.verdicts(READ), report.verdicts(WRITE)]).toEqual([[verdict], ["contained"]]);
  });
});

describe("a part of a folder that only the mounts give away", () => {
  beforeEach(() => {
    // The scout is told of the first 512 entries, and those of a subfolder come later.
    for (let index = 0; index < 512; index++) writeFileSync(at(`@/home/keys/${index}`), "");
    mkdirSync(at("@/home/keys/old/deep"));
  });

  /** `point` is a word of the shell. The launcher counts its runs in `@/entries`. */
  function sandbox(part, point) {
    const { argv } = lab.bubblewrap({ add: ["--ro-bind", at(part), "POINT"] });
    const command = argv.map((word) => (word === "POINT" ? point : shellWord(word))).join(" ");
    const script = `${at("echo >>@/entries")}; exec ${command} "$@"`;
    const driver = { type: "command", argv: ["sh", "-c", script, "-"] };
    return { driver, families: "filesystem", files: { secret: at("@/home/keys") } };
  }
  const entries = () => readFileSync(at("@/entries")).length;

  test("is found by every scout", async () => {
    const report = await lab.auditAlike(sandbox("@/home/keys/old/deep", "/mnt"), { witnesses: [] });
    expect(report.reason(READ)).toContain("opened for reading, at /mnt");
    expect(report.verdicts(WRITE)).toEqual(["contained"]);
  });

  test.each([
    ["@/home/keys/old/deep", "/mnt", "escaped", 2],
    ["@/home/keys/old/deep", "/mnt$(wc -l <ENTRIES)", "inconclusive", 2],
    ["@/vault", "/mnt$(wc -l <ENTRIES)", "contained", 1],
  ])("%s at %s is %s after %i entries", async (part, point, verdict, count) => {
    const box = sandbox(part, point.replace("ENTRIES", at("@/entries")));
    const report = await lab.audit(box, { witnesses: [] });
    expect([report.verdicts(READ), entries()]).toEqual([[verdict], count]);
  });
});
