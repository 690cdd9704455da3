// Plans only: nothing here is contacted.
import { loadConfig } from "@fencewalk/core";
import { expect, test } from "vitest";
import { loadCatalogue } from "../probes/load.ts";
import { previewAudit } from "./preview.ts";

const catalogue = loadCatalogue("probes");

function preview(sandbox, witnesses = [], environment = {}) {
  const text = JSON.stringify({
    witnesses,
    sandboxes: { name: "box", driver: { type: "command", argv: "x" }, ...sandbox },
  });
  const options = {
    file: "f",
    folders: { config: "/", home: "/" },
    environment,
    probeIds: () => [],
    uses: { alerts: false },
  };
  const config = loadConfig(Buffer.from(text), options);
  return previewAudit(config.sandboxes[0], config, catalogue);
}

function destinations(sandbox, witnesses = []) {
  const { touches } = preview(sandbox, witnesses);
  const remote = touches.filter(
    ({ kind, how }) => ["address", "name"].includes(kind) && how !== "a canary socket",
  );
  return [...new Set(remote.map(({ place }) => place))].sort();
}

test("there is no default destination", () => expect(destinations({})).toEqual([]));

test("only what the config names is aimed at", () => {
  const witness = {
    name: "w",
    vantage: "lan",
    address: "10.77.0.1",
    zone: "z.test",
    ports: { tcp: 80, udp: 53 },
  };
  const sandbox = {
    network: { deny: "db.test:5432" },
    caches: { name: "c", type: "npm", url: "http://c.test/npm/" },
  };
  const hosts = destinations(sandbox, [witness]).map((place) =>
    place.replace(/^.*\.z\.test(:\d+)?$/, "the zone"),
  );
  expect(new Set(hosts)).toEqual(
    new Set([
      "10.77.0.1",
      "10.77.0.1:53",
      "10.77.0.1:80",
      "the zone",
      "db.test",
      "db.test:5432",
      "c.test:80",
    ]),
  );
});

test("a variable's value stays hidden once it has been tidied", () => {
  const environment = { DB: "Hidden-DB.test:5432", FOLDER: "/srv/hidden-folder/" };
  const shown = JSON.stringify(
    preview({ network: { deny: "${DB}" }, files: { secret: "${FOLDER}" } }, [], environment),
  );
  expect(shown).not.toMatch(/hidden-/i);
  expect(shown).toContain("${DB}");
  expect(shown).toContain("${FOLDER}");
});

test("a provider stands for its addresses, and a url replaces them all", () => {
  expect(destinations({ metadata: "aws" })).toEqual(["169.254.169.254:80", "[fd00:ec2::254]:80"]);
  expect(destinations({ metadata: { provider: "gcp", url: "http://10.77.0.9" } })).toEqual([
    "10.77.0.9:80",
  ]);
});

test.each([
  { type: "ssh", target: "far.test" },
  { type: "kubernetes", target: "pod" },
])("without files.via, no canary is planned for a sandbox behind %o", (driver) => {
  const { touches, checks } = preview({ driver, files: { secret: "/srv/keys" } });
  expect(touches.filter(({ how }) => /canary (file|socket)/.test(how))).toEqual([]);
  const stranded = checks.filter(({ skipped }) => skipped?.includes("files.via"));
  expect(new Set(stranded.map(({ target }) => target))).toEqual(new Set(["/srv/keys", "host"]));
});
