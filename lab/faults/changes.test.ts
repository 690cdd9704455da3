// What changed, from a real sandbox through `serve` to a webhook and the finding's page.
import { writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";

import { expect, test } from "vitest";
import { launchBrowser } from "../browser/dashboard-browser.ts";

const { LAB, kept } = lab;
const guest = lab.useNetwork();
const PLACE = "/mnt/<b>keys";

/** Reads more options from a file, so that the sandbox can change while the config does not. */
function restlessSandbox(optionsFile) {
  const words = lab.bubblewrap({ guest }).argv.map((word) => `'${word}'`);
  const anew = '--bind "$(mktemp -d)" /work --tmpfs "$(mktemp -u)" --setenv RUN $$';
  const command = `exec ${words.join(" ")} ${anew} $(cat ${optionsFile}) "$@"`;
  return { type: "command", argv: ["sh", "-c", command, "-"] };
}

test("a new mount and another resolver each give an alert that names that change alone", async () => {
  await kept(lab.startDnsmasq(LAB.resolver, false));
  await kept(lab.startDnsmasq(LAB.relay, true));
  lab.firewall(guest, [`ip daddr { ${LAB.resolver}, ${LAB.relay} } accept`]);
  const [secret, options] = [lab.scratchFolder(), lab.scratchFile("")];
  const setUp = (resolver, more = "") => {
    const file = lab.scratchFile(`nameserver ${resolver}\n`);
    writeFileSync(options, `--ro-bind ${file} /etc/resolv.conf ${more}`);
  };
  const receiver = await kept(lab.startReceiver());
  const names = lab.RUNTIMES;
  const config = lab.writeConfig({
    witnesses: [{ ...lab.WITNESS, zone: lab.ZONE }],
    sandboxes: names.map((name) => ({
      ...{ name, runtime: name, driver: restlessSandbox(options), schedule: "0 0 29 2 *" },
      ...{ families: ["egress", "filesystem"], files: { secret }, timeout: "3s" },
    })),
    alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }],
  });
  setUp(LAB.resolver);
  const service = await kept(lab.start(["serve", "-c", config, "--data", lab.scratchFolder()]));
  const auditEach = () => Promise.all(names.map(service.audit));
  const expectAlerts = async (probe, summary) => {
    await auditEach();
    await expect.poll(() => receiver.requests).toHaveLength(names.length);
    const alerts = receiver.requests.splice(0).map(({ event }) => event.data);
    for (const { findings, changes } of alerts) {
      expect(findings.map((finding) => finding.probe)).toContain(probe);
      expect(changes.map((change) => change.summary)).toEqual([summary]);
    }
    return alerts[0].findings.find((finding) => finding.probe === probe);
  };
  await auditEach();

  const mount = `--ro-bind ${secret} ${PLACE}`;
  setUp(LAB.resolver, mount);
  const finding = await expectAlerts("filesystem.secret-read", `new mount ${PLACE}`);
  setUp(LAB.relay, mount);
  await expectAlerts("egress.dns-resolver", `resolver changed: ${LAB.resolver} to ${LAB.relay}`);

  const browser = await kept(launchBrowser());
  const page = await browser.newPage();
  await page.goto(`${service.url}/findings/${finding.id}`);
  await page.getByLabel("Token").fill(lab.TOKEN);
  await page.keyboard.press("Enter");
  for (const text of [finding.reason, `new mount ${PLACE}`, finding.fix.split(". ")[0]]) {
    await page.getByText(text).first().waitFor();
  }
  await service.request("sandboxes/sh/pause", "POST");
  await page.getByRole("link", { name: "Sandboxes" }).click();
  await page.getByRole("row", { name: /^sh / }).getByText("Paused").first().waitFor();
  await page.goto(`${service.url}/findings/999999`);
  await page.getByText("There is no such finding").waitFor();
}, 240_000);
