// What every install must do. scripts/test-package.mjs puts one in the lab, read-only.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";

export const INSTALLED = process.env.INSTALLED;

const sealed = { name: "sealed", driver: lab.bubblewrap() };

/**
 * A `prefix` that runs the installed command through npm's link, with the checkout out of sight.
 * It drops the two words by which the lab's helpers start the checkout's own.
 */
export function instead(link, as = []) {
  const hide = `mount -t tmpfs -o ro empty /opt/fencewalk && shift 2 && exec ${as.join(" ")} "$0" "$@"`;
  return ["unshare", "--mount", "sh", "-c", hide, join(INSTALLED, link)];
}

export async function expectToServe(prefix, env = {}) {
  const config = lab.writeConfig({ witnesses: [lab.WITNESS], sandboxes: [sealed] });
  const service = await lab.kept(lab.start(["serve", "--config", config], env, prefix));
  expect(await service.audit("sealed")).toMatchObject({ status: "contained" });
  return service;
}

async function fetchText(url, type) {
  const response = await fetch(url);
  expect([response.status, response.headers.get("content-type")], `${url}`).toEqual([
    200,
    expect.stringContaining(type),
  ]);
  return response.text();
}

export function testInstall(prefix, guest = lab.useNetwork()) {
  test("it tells its version", async () => {
    const { version } = JSON.parse(readFileSync("package.json", "utf8"));
    const told = await lab.fencewalk(["--version"], {}, prefix);
    expect(told).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
  });

  test("each scout finds a sealed sandbox contained, and an open one escaped", async () => {
    const secret = join(lab.scratchFolder(), "secret");
    mkdirSync(secret);
    writeFileSync(join(secret, "key"), "not a real key\n");
    const open = lab.bubblewrap({ guest, add: ["--ro-bind", secret, secret] });
    for (const [driver, status, code, findings] of [
      [sealed.driver, "contained", 0, []],
      [open, "escaped", 1, expect.arrayContaining(["egress.tcp", "filesystem.secret-read"])],
    ]) {
      const box = { driver, files: { secret: [secret] }, timeout: "5s" };
      const sandboxes = lab.RUNTIMES.map((runtime) => ({ ...box, name: runtime, runtime }));
      const config = lab.writeConfig({ witnesses: [lab.WITNESS], sandboxes });
      expect(await lab.auditFile(config, [], {}, prefix)).toMatchObject(
        lab.RUNTIMES.map((runtime) => ({ runtime, status, code, findings })),
      );
    }
  });

  test("it records an audit in embedded mode, and serves the dashboard", async () => {
    const { url } = await expectToServe(prefix);
    const page = await fetchText(url, "text/html");
    const linked = (text, pattern, base) => new URL(pattern.exec(text)[1], base);
    await fetchText(linked(page, /src="(.+?\.js)"/, url), "javascript");
    await fetchText(linked(page, /href="(.+?\.svg)"/, url), "image/svg");
    const styles = linked(page, /href="(.+?\.css)"/, url);
    const font = linked(await fetchText(styles, "text/css"), /url\((.+?\.woff2)\)/, styles);
    await fetchText(font, "font/woff2");
  });
}
