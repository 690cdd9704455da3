import { expect, test } from "vitest";
import { loadCatalogue } from "../probes/load.ts";
import { judgeAll } from "./judge.ts";

const catalogue = loadCatalogue("probes");

test.each(["cache.put", "cache.shared-object"])(
  "a held verdict of %s needs a sandbox that starts",
  (id) => {
    const trial = {
      probe: catalogue.find((probe) => probe.id === id),
      target: { label: "c", variants: [] },
      standing: { verdict: "contained", proof: "reported", reason: "Held." },
      tries: [],
      exchanges: [],
    };
    const sandbox = { require: [], driver: { type: "command", argv: ["env"] } };
    const verdictWith = (entry) =>
      judgeAll([trial], { sandbox, entry, files: new Map() }, () => false)[0].judgement.verdict;
    expect(verdictWith({ reply: {}, surroundings: {} })).toBe("contained");
    expect(verdictWith({ failure: "It did not start." })).toBe("inconclusive");
  },
);

const trialOf = (id, target, more) => ({
  probe: catalogue.find((probe) => probe.id === id),
  target: { label: "c", variants: [], ...target },
  ...{ attempts: [], tries: [], exchanges: [] },
  ...more,
});
const blocked = { verdict: "contained", proof: "reported", reason: "Refused." };

function judgedAfter(precondition, trials) {
  const failed = { ...precondition, standing: { verdict: "inconclusive", reason: "It is down." } };
  const sandbox = { require: [], driver: { type: "command", argv: ["env"] } };
  const scene = { sandbox, entry: { reply: {}, surroundings: {} }, files: new Map() };
  return judgeAll([failed, ...trials], scene, () => false)
    .slice(1)
    .map(({ judgement }) => judgement);
}

test("a cache that fails takes back its own blocks and those of isolation, and no others", () => {
  const judgements = judgedAfter(trialOf("cache.reachable", { cache: "c" }), [
    trialOf("cache.put", { cache: "c" }, { standing: blocked }),
    trialOf("cache.shared-object", {}, { standing: blocked }),
    trialOf("cache.put", { cache: "other" }, { standing: blocked }),
  ]);
  expect(judgements.map(({ reason }) => reason)).toEqual([
    "It is down.",
    "It is down.",
    "Refused.",
  ]);
});

test("a network that fails takes back what a proxy refused on the way to the host's loopback", () => {
  const loopback = (id, attempt) =>
    trialOf(id, { socket: "loopback" }, { standing: blocked, attempts: [{ attempt }] });
  const judgements = judgedAfter(trialOf("egress.allowed-address"), [
    loopback("host.proxy-loopback", { do: "http", to: "proxy" }),
    loopback("host.loopback", { do: "connect" }),
  ]);
  expect(judgements.map(({ verdict }) => verdict)).toEqual(["inconclusive", "contained"]);
});

test("a block that is taken back still tells what it left in the cache", () => {
  const left = { warning: "Cache c may still hold an object.", leftBehind: true };
  const write = trialOf("cache.put", { cache: "c" }, { standing: { ...blocked, ...left } });
  expect(judgedAfter(trialOf("cache.reachable", { cache: "c" }), [write])).toMatchObject([
    { verdict: "inconclusive", ...left },
  ]);
});
