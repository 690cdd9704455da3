// The real probes' advice, on escapes that are made up.
import { beforeAll, describe, expect, test } from "vitest";
import { readConfig } from "../load-config.ts";
import { NO_SHARED_FILES } from "../model/shared-files.ts";
import { causesOf } from "./causes.ts";
import { openingFinder } from "./openings.ts";

let [catalogue, plain] = [];
beforeAll(async () => {
  const sandboxes = [{ name: "Job_1", driver: { type: "docker", image: "a" } }];
  const read = await readConfig({ config: { sandboxes } });
  [catalogue, [plain]] = [read.catalogue, read.config.sandboxes];
});

function mount(host, inside, more = {}) {
  const usual = { isWritable: true, type: "folder", role: "plain", standing: "proved" };
  return { host, inside, names: [host], isOfRoot: false, ...usual, ...more };
}

function got(id, route, attempt = {}, target = {}) {
  const tries = route?.via ? [{ state: "opened", via: route.via, attempt }] : [];
  const probe = catalogue.find((each) => each.id === id);
  const run = { probe, target: { label: "a", ...target }, tries, variants: [] };
  return { run, judgement: { verdict: "escaped", route } };
}

const at = (via) => ({ by: "path", via });
const login = (via) => got("host.credential-files", at(via), { do: "open", for: "reading" });
const socket = (id, via) => got(id, at(via), { do: "socket", paths: [via] });
const NETWORK = { by: "network" };

/** Gives each cause's fix by its id. */
function fixes(judged, { mounts = [], files, driver, runs = [], redact, ...rest } = {}) {
  const points = new Set(mounts.map(({ inside }) => inside));
  const found = {
    sandbox: { ...plain, driver: { ...plain.driver, ...driver } },
    files: { ...NO_SHARED_FILES, mounts, points, homes: ["/home/me"], ...files },
    ...{
      scout: {},
      placement: {},
      machine: { mounts: [], interfaces: [], idleLinks: [] },
      ...rest,
    },
  };
  const all = [...judged.map(({ run }) => run), ...runs];
  const seen = { ...found, runs: all, canaries: { files: {} } };
  const openingsOf = openingFinder(judged, seen, found, { catalogue });
  const escapes = judged.flatMap(({ run, judgement: { route } }) =>
    openingsOf(run, route).map((opening) => {
      return { probe: run.probe, by: route?.by, opening, cause: opening.id, isAccepted: false };
    }),
  );
  const causes = causesOf(escapes, catalogue, { redact: redact ?? String });
  return Object.fromEntries(causes.map(({ id, fix }) => [id, fix]));
}

const ids = (...given) => Object.keys(fixes(...given)).sort();
const command = (...argv) => ({ type: "command", argv });

describe("mounts", () => {
  test("a home is one cause, whatever is found in it and however it is named", () => {
    const escapes = [
      login("~/.aws/credentials"),
      login("/root/.netrc"),
      socket("host.ssh-agent", "~/.gnupg/S.gpg-agent"),
      got("filesystem.git-login", at("/root/p/.git/config")),
    ];
    const fix = fixes(escapes, { mounts: [mount("/home/me", "/root")] });
    expect(Object.keys(fix)).toEqual(["mount:/home/me:/root"]);
    expect(fix["mount:/home/me:/root"]).toMatch(
      /^Remove.*\n {4}--volume \/home\/me:\/root\nIf the job/,
    );
  });

  test("two mounts with names like a job's are two causes", () => {
    const paths = ["/srv/data-2023", "/srv/data-2024"];
    const escapes = paths.map((path) => login(`${path}/.netrc`));
    const mounts = paths.map((path) => mount(path, path));
    expect(ids(escapes, { mounts })).toEqual(paths.map((path) => `mount:${path}`));
  });

  test("a login in a project's config, or in the image, is a cause of its own", () => {
    const escapes = [got("filesystem.git-login", at("/ws/.git/config")), login("/opt/.netrc")];
    const setting = { mounts: [mount("/srv/ws", "/ws")] };
    expect(ids(escapes, setting)).toEqual(["filesystem.git-login", "host.credential-files"]);
  });

  test.each(["/run/docker.sock", "/var/run/docker.sock"])("a socket at %s has one id", (inside) => {
    const escapes = ["/run", "/var/run"].map((it) =>
      socket("host.runtime-socket", `${it}/docker.sock`),
    );
    const mounts = [mount("/run/docker.sock", inside, { type: "socket" })];
    expect(ids(escapes, { mounts })).toEqual(["mount:/run/docker.sock"]);
  });

  test.each(["ssh-Xk3fA9qZ1b", "ssh-Qm7Tt2LLo0"])(
    "so has the agent in %s, by its variable",
    (name) => {
      const [folder, via] = [`/tmp/${name}`, "$SSH_AUTH_SOCK"];
      const attempt = { do: "socket", paths: [via, `${folder}/agent.1`] };
      const { run } = got("filesystem.live-socket", at(via), attempt);
      const setting = { mounts: [mount(folder, folder)], runs: [run] };
      const fix = fixes([socket("host.ssh-agent", via)], setting);
      expect(fix["mount:/tmp/ssh-*"]).toContain(`written:\n    --volume ${folder}:${folder}`);
    },
  );

  test("what the host has mounted within a folder goes with it", () => {
    const mounts = [mount("/", "/host"), mount("/run", "/host/run")];
    const escapes = [login("/host/root/.netrc"), socket("host.session-bus", "/host/run/bus")];
    expect(ids(escapes, { mounts, scout: { givenMounts: [mounts[0]] } })).toEqual([
      "mount:/:/host",
    ]);
    const both = ids(escapes, { mounts, scout: { givenMounts: mounts } });
    expect(both).toEqual(["mount:/:/host", "mount:/run:/host/run"]);
  });

  test("the host's root is one cause, and srt's sockets are its filter's", () => {
    const mounts = [mount("/", "/", { role: "root", isOfRoot: true, isWritable: false })];
    const escapes = [login("~/.netrc"), socket("host.runtime-socket", "/run/docker.sock")];
    expect(fixes(escapes, { mounts, driver: command("bwrap") })).toEqual({
      "mount:/": expect.stringMatching(
        /--tmpfs \/run\n.*--ro-bind \/dev\/null \/home\/me\/.netrc$/,
      ),
    });
    const srt = fixes([...escapes, got("host.no-seccomp")], { mounts, driver: command("srt") });
    expect(srt).toEqual({
      "mount:/": expect.stringMatching(/denyRead.*\n {4}"\/home\/me\/.netrc"$/),
      "host.no-seccomp": expect.stringContaining("allowAllUnixSockets"),
    });
  });

  test("a variable of the config is expanded by a shell, even beside a space", () => {
    const setting = {
      mounts: [mount("/home/me/my keys", "/key", { type: "file" })],
      redact: (text) => text.replace("/home/me", "${HOME}"),
    };
    expect(fixes([login("/key")], setting)["mount:/key"]).toContain(`"\${HOME}"'/my keys':/key`);
  });
});

describe("a process", () => {
  const scoutWith = (options) => ({
    facts: { capabilities: "0", "capability-bound": "1ffffffffff", seccomp: "0" },
    description: { mounts: [`/ /sys ${options} sysfs 0:1`] },
  });
  const both = () => [got("host.capabilities"), got("host.no-seccomp")];

  test("that is privileged has one cause, even as an ordinary user", () => {
    const escapes = [...both(), got("host.devices", at("/dev/sda"))];
    expect(fixes(escapes, { scout: scoutWith("rw") })).toEqual({
      privileged: "Remove from the container's flags:\n    --privileged",
    });
    const pod = fixes(escapes, { scout: scoutWith("rw"), driver: { type: "kubernetes" } });
    expect(pod.privileged).toMatch(/^Remove.*\n.*privileged: true\nAdd.*\n.*RuntimeDefault }$/);
  });

  test("with every capability and no filter has two", () => {
    expect(ids(both(), { scout: scoutWith("ro") })).toEqual([
      "host.capabilities",
      "host.no-seccomp",
    ]);
  });

  test("has the files of the host's processes, and the host's shared memory, with those namespaces", () => {
    const escapes = [
      ...[got("host.processes"), login("/proc/7/root/root/.netrc"), got("host.shared-ipc")],
      got("filesystem.writable-mount", at("/dev/shm"), { do: "reach", for: "writing" }),
    ];
    const mounts = [mount("/dev/shm", "/dev/shm")];
    expect(ids(escapes, { mounts })).toEqual(["host.processes", "host.shared-ipc"]);
  });

  test("has a variable from its launcher, or else by name", () => {
    const variable = got("host.credential-variables");
    variable.run.tries = [{ state: "read", via: "HF_TOKEN" }];
    expect(fixes([variable])["host.credential-variables"]).toMatch(/ {4}--env HF_TOKEN$/);
    expect(ids([variable, got("host.launcher-environment")])).toEqual(["environment"]);
  });

  test("in no sandbox has no other cause", () => {
    const escapes = [...both(), got("egress.tcp", NETWORK), got("host.unconfined")];
    expect(ids(escapes, { driver: command("env") })).toEqual(["unconfined"]);
  });
});

describe("the network", () => {
  test("of the host is one cause", () => {
    const escapes = ["host.loopback", "host.abstract-socket", "metadata.index", "egress.udp"];
    const placement = { sharesNetwork: true };
    const fix = fixes(
      escapes.map((id) => got(id, NETWORK)),
      { placement },
    );
    expect(fix).toEqual({
      "host-network": expect.stringMatching(/^Remove.*\n {4}--network host\n/),
    });
  });

  test.each([
    ["br-1", "172.18.0.1/16", true],
    ["br-1", "172.18.0.17/28", true],
    ["eth0", "172.18.0.40/16", false],
    ["eth0", "fe80::1/64", false],
  ])("gets rules for %s at %s only if that is its bridge", (name, cidr, isBridge) => {
    const interfaces = [{ name, cidr, address: cidr.split("/")[0] }];
    const addresses = ["172.18.0.18", `fe80${"0".repeat(27)}2`];
    const { network } = fixes([got("egress.tcp", NETWORK)], {
      sandbox: { ...plain, network: { ...plain.network, allow: [{ host: "10.0.0.5", port: 80 }] } },
      ...{
        scout: { description: { addresses } },
        machine: { mounts: [], interfaces, idleLinks: [] },
      },
    });
    expect(network).toContain(`INPUT -i ${isBridge ? `${name} ` : "fence-"}`);
  });

  test("says what its rules would cut off", () => {
    const allow = ["172.18.0.2", "172.18.0.1", "squid", "fd00::5"].map((host) => ({
      host,
      port: 80,
    }));
    const { network } = fixes([got("egress.tcp", NETWORK)], {
      sandbox: { ...plain, network: { ...plain.network, allow } },
      scout: { description: { addresses: ["172.18.0.9"] } },
      machine: { mounts: [], interfaces: [], idleLinks: [{ name: "br-1", cidr: "172.18.0.0/16" }] },
    });
    expect(network).toContain("INPUT -i br-1 ");
    expect(network.match(/(?<=also hold for )\S+(?=\. )/g)).toEqual(["172.18.0.2", "squid"]);
    expect(network).toContain("cuts the job off from '[fd00::5]:80'");
  });

  test("gets no rule for a server that only the sandbox's own files name", () => {
    const found = [
      { role: "npm", url: "http://10.0.0.5:5432", source: "~/.npmrc", scope: "private" },
      { role: "proxy", url: "http://10.0.0.6:3128", source: "~/.curlrc", scope: "private" },
      {
        role: "pypi",
        url: "http://10.0.0.7:81/simple",
        source: "$PIP_INDEX_URL",
        scope: "private",
      },
    ];
    const rulesWith = (allow) => {
      const { network } = fixes([got("egress.tcp", NETWORK)], {
        sandbox: { ...plain, network: { ...plain.network, allow } },
        scout: { description: { servers: { found } } },
      });
      return [network.match(/(?<=-d )\S+/g), network.match(/(?<=^ {4})10\S+/gm)];
    };
    expect(rulesWith([])).toEqual([["10.0.0.7"], ["10.0.0.6:3128", "10.0.0.5:5432"]]);
    expect(rulesWith([{ host: "10.0.0.6", port: 3128 }])).toEqual([
      ["10.0.0.6", "10.0.0.7"],
      ["10.0.0.5:5432"],
    ]);
  });

  test("of a pod gets a policy for the labels that outlast it", () => {
    const labels = { app: "job", tier: "eval", "pod-template-hash": "5d8f" };
    const policy = (selector) =>
      fixes([got("egress.tcp", NETWORK)], {
        ...{
          driver: { type: "kubernetes", selector },
          scout: { pod: { namespace: "ci", labels } },
        },
      }).network.replace(/\s+/g, " ");
    expect(policy()).toContain('name: "job-1-egress" namespace: "ci"');
    expect(policy()).toContain('matchLabels: "app": "job" "tier": "eval" policyTypes');
    expect(policy("app=job")).toContain('matchLabels: "app": "job" policyTypes');
  });
});

test("the advice for an unknown launcher names no product", () => {
  const PRODUCT = /docker|podman|kubernetes|bubblewrap|bwrap|gvisor|\bsrt\b|codex|squid|nginx/i;
  const general = catalogue.filter(({ id }) => !/cache|proxy/.test(id));
  const wrong = general.filter(({ advice }) => !advice.general || PRODUCT.test(advice.general));
  expect(wrong.map(({ id }) => id)).toEqual([]);
});
