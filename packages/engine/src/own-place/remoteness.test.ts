import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { remotenessOf } from "./remoteness.ts";

const DOCKER_CONFIG = mkdtempSync(join(tmpdir(), "docker-"));
writeFileSync(join(DOCKER_CONFIG, "config.json"), '{ "currentContext": "far" }');
afterAll(() => rmSync(DOCKER_CONFIG, { recursive: true }));

const docker = { type: "docker", argv: ["docker"] };
const command = (line) => ({ type: "command", argv: line.split(" ") });

test.runIf(process.platform === "linux").each([
  [docker, {}, false],
  [docker, { DOCKER_HOST: "unix:///run/user/1000/docker.sock" }, false],
  [docker, { DOCKER_HOST: "ssh://far" }, true],
  [docker, { DOCKER_HOST: "unix:///home/operator/.docker/desktop/docker.sock" }, true],
  [docker, { DOCKER_CONTEXT: "far" }, true],
  [docker, { DOCKER_CONFIG }, true],
  [{ ...docker, context: "default" }, { DOCKER_CONFIG }, false],
  [{ type: "podman", argv: ["podman"] }, { DOCKER_CONFIG }, false],
  [command("sudo docker -H tcp://far exec -i box"), {}, true],
  [command("docker run -i --hostname box image"), {}, false],
  [command("docker exec -i box"), { DOCKER_CONFIG }, true],
  [command("bwrap --unshare-all"), { DOCKER_HOST: "ssh://far" }, false],
  [command("/usr/bin/ssh far"), {}, true],
  [command("env DOCKER_HOST=tcp://far docker exec -i box"), {}, true],
  [command("docker run -i -e DOCKER_HOST=tcp://far image"), {}, false],
])("%j with %j may be remote: %s", (driver, environment, expected) => {
  expect(remotenessOf(driver, environment).mayBeRemote).toBe(expected);
});

test.each([
  [command("sudo -n docker -H tcp://far exec -i box"), true],
  [command("sudo -u ops kubectl exec -i pod --"), true],
  [command("timeout -k 5 30s sshpass -f /etc/login ssh far"), true],
  [command("env KUBECONFIG=/etc/cluster k3s kubectl exec -i pod --"), true],
  [{ type: "command", argv: ["sh", "-c", 'exec ssh far "$@"', "-"] }, true],
  [command("sudo bwrap --tmpfs /etc/ssh"), false],
  [command("sudo -u ssh bwrap"), false],
  [command("env"), false],
])("%j has a host with files of its own: %s", (driver, expected) => {
  expect(remotenessOf(driver, {}).hasOtherHost).toBe(expected);
});
