import { readdirSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { moreAudits, setUp } from "../tests/service-stage.ts";

const { bubblewrap, firewall } = lab;
const guest = lab.useNetwork();

test("in embedded mode, kill -9 in mid-audit loses no alert, repeats none, and leaves no canary", async () => {
  const [secret, gate] = [lab.scratchFolder(), lab.scratchFolder()];
  const pause = [
    "sh",
    "-c",
    `if rm ${gate}/pause; then touch ${gate}/paused; sleep 5; fi 2>/dev/null; exec "$@"`,
    "-",
  ];
  const driver = { type: "command", argv: [...pause, ...bubblewrap({ guest }).argv] };
  const { receiver, serve } = await setUp(guest, "embedded", { driver, files: { secret } });
  receiver.status = 500;
  firewall(guest, ["udp dport 53 accept"]);
  const first = await serve();
  await expect.poll(() => receiver.requests.length).toBeGreaterThan(0);
  writeFileSync(`${gate}/pause`, "");
  await expect.poll(() => readdirSync(gate)).toEqual(["paused"]);
  await first.stop("SIGKILL");
  expect(readdirSync(secret)).toHaveLength(1);

  receiver.status = 204;
  const second = await serve();
  await moreAudits(second, 2);
  await expect
    .poll(async () => (await second.get("deliveries")).items)
    .toMatchObject([{ state: "delivered" }]);
  expect(new Set(receiver.requests.map(({ id }) => id)).size).toBe(1);
  expect(receiver.requests.at(-1).event.data.findings[0]).toMatchObject({ regression: false });
  await second.stop();
  expect(readdirSync(secret)).toEqual([]);
});

test("a second serve on one data folder is refused, and a generated token is shown once", async () => {
  const { serve, words } = await setUp(guest, "embedded");
  const first = await serve({ FENCEWALK_TOKEN: undefined });

  const second = await lab.fencewalk(words, { HOOK_SECRET: `whsec_${"A".repeat(32)}` });
  expect(second).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("in use by another Fencewalk"),
  });

  const token = first.link.split("#token=")[1];
  const statusAt = async ({ url }) =>
    (await fetch(`${url}/api/v1/sandboxes`, { headers: { authorization: `Bearer ${token}` } }))
      .status;
  expect(await statusAt(first)).toBe(200);
  await first.stop();
  const again = await serve({ FENCEWALK_TOKEN: undefined });
  expect(again.output.stdout).not.toContain("token");
  expect(await statusAt(again)).toBe(200);
  await again.stop();
  expect(await statusAt(await serve())).toBe(401);
});
