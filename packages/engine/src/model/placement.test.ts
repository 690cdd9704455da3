import { describe, expect, test } from "vitest";
import { placementOf } from "./placement.ts";

const [SANDBOX_ID, OWN_ID] = ["a", "b"].map((digit) => digit.repeat(64));
const hostnameOf = (id, data = "/var/lib/docker") => `${data}/containers/${id}/hostname`;
const mount = (point, root = "/", device = "8:1") => ({ point, root, device, type: "ext4" });

const HOST = [mount("/")];
const CONTAINER = [mount("/", "/", "0:50"), mount("/etc/hostname", hostnameOf(OWN_ID))];
const LXC = [mount("/", "/var/lib/lxc/ci/rootfs")];

const madeBy = (data) => [`${hostnameOf(SANDBOX_ID, data)} /etc/hostname rw ext4 8:1`];
const INVENTED = ["/boot_id /proc/sys/kernel/random/boot_id ro tmpfs 0:9"];
const GVISOR = "Linux version 4.4.0 #1 SMP Sun Jan 10 15:06:54 PST 2016";

/** By default, a daemon's child on this kernel. */
function answer({ mounts = ["/ / rw ext4 0:70"], bootId = "here", clockMs = 1000, ...given } = {}) {
  const all = { "boot-id": bootId, network: "net:[2]", timerSlack: "50000", ...given };
  const facts = Object.fromEntries(Object.entries(all).filter(([, value]) => value));
  const launch = { timerSlack: "51234", fromMs: 990, toMs: 1010 };
  return { reply: { facts, clockMs, description: { mounts } }, launch };
}

const child = answer({ timerSlack: "51234" });
const container = answer({ mounts: madeBy() });
const guest = answer({ bootId: "other", clockMs: 5 });

function place(given, { own = HOST, first = own, restrictions = [], ...rest } = {}) {
  const { boundary = "container", host, isInUnit = false, ...evidence } = rest;
  const machine = {
    facts: { "boot-id": "here", "mount-namespace": "mnt:[1]", network: "net:[1]" },
    ...{ suspendedMs: 0, mounts: own, interfaces: [], isInUnit, restrictions },
    firstProcess: first ? { mounts: first, sharesNetwork: true } : undefined,
  };
  const lists = { canaryPaths: ["/etc/keys"], witnesses: [] };
  return placementOf({
    sandbox: { boundary, host },
    answer: given,
    machine,
    ...lists,
    ...evidence,
  });
}

describe("this machine is the host of", () => {
  const inDind = answer({ mounts: madeBy("/var/lib/docker/volumes/v/_data") });
  const dind = [...CONTAINER, mount("/var/lib/docker", "/var/lib/docker/volumes/v/_data")];

  test.each([
    ["a descendant", child, {}, "proved"],
    ["a descendant of a container", child, { own: CONTAINER }, "proved"],
    ["a local engine's container", container, {}, "proved"],
    [
      "one, from a container that sees process 1",
      container,
      { own: CONTAINER, first: HOST },
      "proved",
    ],
    ["one whose engine is in the same container", inDind, { own: dind }, "proved"],
    ["a guest whose engine's plain instance is here", guest, { sibling: container }, "proved"],
    ["a guest, by the config's word", guest, { boundary: "vm", host: "local" }, "declared"],
    ["another daemon's sandbox, by that word", answer(), { host: "local" }, "declared"],
    ["another daemon's sandbox", answer(), {}, "unknown"],
    ["the same, from a container", answer(), { own: CONTAINER }, "unknown"],
    ["a guest with only a boundary", guest, { boundary: "vm" }, "unknown"],
    ["a guest whose engine is elsewhere", guest, { boundary: "vm", sibling: guest }, "unknown"],
    ["a plain container on another kernel, whatever the word", guest, { host: "local" }, "unknown"],
    ["a container, from a neighbour", container, { own: CONTAINER }, "unknown"],
    [
      "a container, from one that is lent the disk",
      container,
      { own: [...CONTAINER, mount("/host")] },
      "unknown",
    ],
    ["a container, from LXC", container, { own: LXC }, "unknown"],
    ["a container whose engine is in another container", inDind, {}, "unknown"],
    [
      "a container, from a unit that hides process 1",
      container,
      { first: null, isInUnit: true },
      "unknown",
    ],
    [
      "a container, from a neighbour, whatever the word",
      container,
      { own: CONTAINER, host: "local" },
      "unknown",
    ],
    [
      "a daemon's sandbox, from a blind unit",
      answer(),
      { first: null, isInUnit: true, host: "local" },
      "unknown",
    ],
    [
      "a guest whose engine is outside our container",
      guest,
      { own: CONTAINER, sibling: container, boundary: "vm", host: "local" },
      "unknown",
    ],
    [
      "a guest of our own container, by the word",
      guest,
      { own: CONTAINER, boundary: "vm", host: "local" },
      "declared",
    ],
    [
      "a descendant that left for the host",
      answer({ timerSlack: "51234", mounts: ["/usr /usr ro ext4 8:1"] }),
      { own: CONTAINER, first: HOST },
      "unknown",
    ],
    ["a sandbox that did not answer", undefined, {}, "unknown"],
  ])("%s", (_, given, where, host) => expect(place(given, where).host).toBe(host));
});

test.each([
  ["this boot id", {}, "shared"],
  ["an invented boot id and this clock", { bootId: "other", mounts: INVENTED }, "shared"],
  ["a true boot id of its own, on a machine started with this one", { bootId: "other" }, "own"],
  ["no /proc, and this clock", { bootId: null, network: null, mounts: null }, "shared"],
  ["no /proc, and another clock", { bootId: null, network: null, clockMs: 5 }, "unknown"],
  ["gVisor, with no boot id", { bootId: null, clockMs: null, kernel: GVISOR }, "own"],
])("the kernel of a sandbox with %s", (_, facts, kernel) => {
  expect(place(answer(facts)).kernel).toBe(kernel);
});

test.each([
  ["its boot id", guest, { via: "other" }, { host: "proved", kernel: "shared" }],
  ["another boot id", guest, { via: "third" }, { host: "unknown", kernel: "own" }],
  ["the config's word", guest, { via: "third", host: "via" }, { host: "declared", kernel: "own" }],
  [
    "that word, where the boot id is invented",
    answer({ bootId: "other", clockMs: 5, mounts: INVENTED }),
    { via: "third", host: "via" },
    { host: "declared", kernel: "unknown" },
  ],
])("a guest and a files.via with %s", (_, given, { via, ...rest }, relation) => {
  const evidence = { boundary: "vm", via: { facts: { "boot-id": via } }, ...rest };
  expect(place(given, evidence).via).toEqual(relation);
});

test("a path is stray only for a sandbox that something outside Fencewalk's container started", () => {
  const inContainer = { own: CONTAINER, first: HOST };
  const entered = answer({ timerSlack: "51234", mounts: madeBy() });
  const lent = { own: [...CONTAINER, mount("/etc/keys", "/etc/keys")], first: HOST };
  expect(place(container, inContainer).walls.strayPaths).toEqual(["/etc/keys"]);
  expect(place(entered, inContainer).walls.strayPaths).toEqual(["/etc/keys"]);
  expect(place(child, inContainer).walls.strayPaths).toEqual([]);
  expect(place(container, lent).walls.strayPaths).toEqual([]);
});

test("only what Fencewalk may have started inherits its restrictions", () => {
  const restrictions = ["mounts"];
  const declared = { restrictions, boundary: "vm", host: "local" };
  expect(place(child, { restrictions }).walls.inherited).toEqual(restrictions);
  expect(place(guest, declared).walls.inherited).toEqual(restrictions);
  expect(place(container, { restrictions }).walls.inherited).toEqual([]);
});
