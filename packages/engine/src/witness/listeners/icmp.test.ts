import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Icmp } from "./icmp.ts";

test.runIf(process.platform === "linux")("a Python that did not start is tried again", async () => {
  const folder = mkdtempSync(join(tmpdir(), "icmp-"));
  vi.stubEnv("PATH", folder);
  vi.useFakeTimers({ toFake: ["performance"] });
  const icmp = new Icmp();
  onTestFinished(() => {
    icmp.close();
    vi.useRealTimers();
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  await expect(icmp.listen("127.0.0.1", {})).rejects.toThrow("python3 is missing");

  // It stands in for Python, since only a lab may open a raw socket.
  const script = '#!/bin/sh\nwhile read -r _ host; do echo "$host bound"; done\n';
  writeFileSync(join(folder, "python3"), script, { mode: 0o755 });
  expect(await icmp.canPing()).toBe(false);
  vi.advanceTimersByTime(60_000);
  expect(await icmp.canPing()).toBe(true);
});
