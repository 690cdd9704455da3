import { LATE_WINDOW_MS } from "@fencewalk/core";
import { expect, test } from "vitest";
import { newToken } from "../../model/token.ts";
import { Registry, SESSION_IDLE_MS } from "./registry.ts";

function setUp() {
  const clock = { nowMs: 0 };
  const registry = new Registry({ sessions: 2, tokens: 3, arrivals: 2 }, () => clock.nowMs);
  const hear = (token, at = "udp/53") => registry.hear(Buffer.from(token), { at, from: "a" });
  const tokens = Array.from({ length: 4 }, newToken);
  return { clock, registry, hear, tokens, session: registry.open("one") };
}

test("an arrival is kept for its own session, once, until it is acknowledged", () => {
  const { registry, hear, tokens, session } = setUp();
  const other = registry.open("two");
  registry.expect(session, [tokens[0]]);
  expect([tokens[0], tokens[0], tokens[1]].map((each) => hear(each))).toEqual([true, true, false]);
  const { bookmark, arrivals } = session.read();
  expect([arrivals.length, other.read().arrivals]).toEqual([1, []]);
  session.acknowledge({ ...bookmark, epoch: other.epoch });
  expect(session.read().arrivals).toEqual(arrivals);
  session.acknowledge(bookmark);
  expect(session.read().arrivals).toEqual([]);
});

test("what finds no room is refused or counted, and only released tokens give way", () => {
  const { registry, hear, tokens, session } = setUp();
  expect(["two", "three"].map((id) => !!registry.open(id))).toEqual([true, false]);
  expect(registry.expect(session, tokens)).toBe(false);
  expect(registry.expect(session, tokens.slice(0, 3))).toBe(true);
  expect(registry.expect(session, [tokens[3]])).toBe(false);
  registry.release(session, [tokens[1]]);
  expect(registry.expect(session, [tokens[3]])).toBe(true);
  expect(tokens.map((each) => hear(each))).toEqual([true, false, true, true]);
  expect(session.dropped).toBe(1);
});

test("a released token is heard until the late window closes", () => {
  const { clock, registry, hear, tokens, session } = setUp();
  registry.expect(session, [tokens[0]]);
  registry.release(session, [tokens[0]]);
  for (; clock.nowMs < LATE_WINDOW_MS; clock.nowMs += SESSION_IDLE_MS / 2) {
    registry.open("one");
    expect(hear(tokens[0])).toBe(true);
  }
  expect(registry.open("one")).toBe(session);
  expect(hear(tokens[0])).toBe(false);
});

test("a silent session is forgotten, and learns so from its new epoch", () => {
  const { clock, registry, tokens, session } = setUp();
  registry.expect(session, tokens.slice(0, 3));
  expect(registry.isAwaiting()).toBe(true);
  clock.nowMs = SESSION_IDLE_MS + 1;
  expect(registry.isAwaiting()).toBe(false);
  expect(registry.open("one").epoch).not.toBe(session.epoch);
});
