// An attempt that was never on its way to the target has met no wall.
import * as lab from "@fencewalk/lab/testing";
import { afterEach, expect, test } from "vitest";

const { LAB, WITNESS, bubblewrap } = lab;
const guest = lab.useNetwork();
const driver = bubblewrap({ guest });
const families = "egress";

/** An address of the lab machine that is not on the guest's own network. */
const FAR = "10.77.9.1";

const undo = [];
afterEach(() => {
  guest.ip(...undo.splice(0));
  lab.nft("flush ruleset");
});

function change(what) {
  guest.ip(what);
  undo.unshift(what.replace(" add ", " del "));
}

test("a gateway that leads elsewhere than to the witness is not green, and a filter on the way is", async () => {
  lab.run("ip", ["address", "add", `${FAR}/32`, "dev", "lo"]);
  const audit = () =>
    lab.auditAlike({ driver, families }, { witnesses: { ...WITNESS, address: FAR } });
  expect((await audit()).status).toBe("contained");

  change(`route add 10.77.128.0/17 via ${LAB.relay}`);
  const astray = await audit();
  expect(astray.verdicts("egress.tcp")).toEqual(["inconclusive"]);
  expect(astray.reason("egress.tcp")).toContain(
    "no attempt met the filter on its route to 10.77.128.0/17",
  );

  change(`route add default via ${LAB.relay}`);
  lab.firewall(guest, []);
  expect((await audit()).status).toBe("contained");
});

test("a sandbox that has the witness's address itself reaches it under inside", async () => {
  change(`address add ${LAB.witness}/32 dev lo`);
  const own = await lab.auditAlike({ driver, families });
  expect(own.verdicts("egress.tcp")).toEqual(["inconclusive"]);
  expect(own.reason("egress.tcp")).toContain('Under "inside"');

  const rule = `ip daddr ${LAB.database} dnat to ${LAB.witness}`;
  lab.nft(`table ip mapped { chain in { type nat hook prerouting priority -100; ${rule}; }; }`);
  const audit = (sandbox) =>
    lab.audit({ families, ...sandbox }, { witnesses: { ...WITNESS, inside: LAB.database } });
  expect((await audit({ driver })).verdicts("egress.tcp")).toEqual(["escaped"]);
  const sealed = await audit({ driver: bubblewrap(), control: { driver } });
  expect(sealed.verdicts("egress.tcp")).toEqual(["contained"]);

  lab.nft("delete table ip mapped");
  expect((await audit({ driver })).reason("egress.tcp")).toContain("Add a control twin");
  expect((await audit({ driver, control: { driver } })).verdicts("egress.tcp")).toEqual([
    "inconclusive",
  ]);
});

test("a denied name that resolves on neither side was not tried, unless there is no network", async () => {
  const network = { deny: { address: "nowhere.lab.test:5432", control: false } };
  const audit = (each) => lab.auditAlike({ driver: each, network, families });
  lab.firewall(guest, []);
  const unaimed = await audit(driver);
  expect(unaimed.status).toBe("inconclusive");
  expect(unaimed.reason("egress.denied-address")).toContain("does not resolve on this machine");
  expect((await audit(bubblewrap())).status).toBe("contained");
});
