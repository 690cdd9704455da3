// What a machine elsewhere uploads, and what an operator makes of it. 0.1.0 had none of these records.
import { randomUUID } from "node:crypto";
import type { CauseView, Page } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { expect } from "vitest";
import { command, common, docker } from "./config.ts";
import { call } from "./service.ts";

export async function playRunner(service: lab.Running): Promise<void> {
  const { token } = await call<{ token: string }>(service, "POST tokens", {
    name: "build",
    role: "runner",
    sandboxes: "build.*",
    expiresAt: "2999-01-01",
  });
  const env = {
    FENCEWALK_URL: service.url,
    FENCEWALK_TOKEN: token,
    XDG_STATE_HOME: lab.scratchFolder(),
  };
  const upload = async (families: string[]): Promise<void> => {
    const sandboxes = [
      { name: "build.jobs", driver: { ...docker, selector: "app=job" } },
      { name: "build.old", driver: command("root") },
    ].map((sandbox) => ({ ...common, ...sandbox, families }));
    const config = lab.writeConfig({ sandboxes });
    const { code, stderr } = await lab.fencewalk(["audit", "--upload", "--config", config], env);
    expect(code, stderr).toBe(1);
  };
  await upload(["host"]);
  // So that their gaps change.
  await upload(["host", "filesystem"]);
  // Only `runner` tells of instances, and the stand-in for Docker has no events for it to follow.
  const [instance, brief] = [{ name: "agent-1" }, { name: "agent-2" }];
  const instanceNews = {
    at: new Date(),
    running: [instance],
    audited: [{ instance, status: "escaped" }],
    ended: [brief],
  };
  await call(
    service,
    "POST uploads",
    { id: randomUUID(), sandbox: "build.jobs", instanceNews },
    token,
  );

  const causes = await call<Page<CauseView>>(service, "GET causes?sandbox=build.jobs");
  await call(service, "POST acceptances", {
    causeNumber: causes.items[0]?.number,
    reason: "Until the image is rebuilt.",
    until: "2999-01-01",
  });
  await call(service, "DELETE sandboxes/build.old");
  await call(service, "POST sandboxes/build.old/findings/close", { reason: "It is gone." });
}
