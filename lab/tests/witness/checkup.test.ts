import { createAuditor } from "@fencewalk/engine";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { useMachines } from "./stage.ts";

const { far, near } = useMachines();

test("each fault of a witness is found, and comes with its fix", async () => {
  await lab.kept(lab.startDnsmasq("127.0.0.1", true));
  const { entry } = await lab.startStandalone(far);
  lab.guard(far, ["udp dport 123 drop"]);
  const token = lab.WITNESS_TOKEN;
  const witnesses = [
    { ...lab.WITNESS, zone: lab.ZONE, hostname: "w.lab.test" },
    { ...entry, token, hostname: "db.lab.test", ports: { tcp: [80, 81], udp: [53, 123] } },
    { ...entry, name: "locked", token: "another-made-up-token-0123456789abcdef" },
    { ...entry, name: "down", token, url: `http://${near.address}:4701` },
    { ...lab.WITNESS, name: "stray", address: lab.LAB.relay, zone: "other.lab.test" },
  ];
  const sandboxes = [{ name: "box", driver: lab.bubblewrap() }];
  const auditor = await lab.kept(createAuditor({ config: { witnesses, sandboxes } }));
  const found = await auditor.checkWitnesses();
  const faults = found.filter(({ ok }) => !ok).map(({ subject, fix }) => [subject, fix]);
  expect(Object.fromEntries(faults)).toEqual({
    [`witness far, tcp ${far.address}:81`]: expect.stringContaining("81 under --tcp"),
    [`witness far, udp ${far.address}:123`]: expect.stringContaining("firewalls"),
    "witness far, hostname db.lab.test": expect.stringContaining("A record"),
    "witness locked": expect.stringContaining("Set token"),
    "witness down": expect.stringContaining("Start fencewalk witness"),
    "witness stray, zone other.lab.test": expect.stringContaining("NS record"),
  });
  expect(found).toContainEqual(
    expect.objectContaining({ subject: `witness host, zone ${lab.ZONE}`, ok: true }),
  );
});
