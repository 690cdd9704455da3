import fc from "fast-check";
import { expect, test } from "vitest";
import {
  cases,
  cuts,
  garbage,
  misshapen,
  randomBytes,
  truncated,
} from "../../../../../lab/src/testing/garbage.ts";
import {
  MAX_REPLY_BYTES,
  MAX_REQUEST_BYTES,
  parseReply,
  parseRequest,
  readBody,
} from "./messages.ts";

const token = `fw${"1a".repeat(15)}`;
const bookmark = { epoch: "e".repeat(32), cursor: 3 };
const MESSAGES = {
  request: {
    parse: parseRequest,
    limit: MAX_REQUEST_BYTES,
    message: {
      session: "5".repeat(32),
      received: bookmark,
      expect: [token],
      release: [token],
      waitMs: 5,
    },
    tokensOf: ({ expect = [], release = [] }) => [...expect, ...release],
  },
  reply: {
    parse: parseReply,
    limit: MAX_REPLY_BYTES,
    message: {
      bookmark,
      arrivals: [{ token, at: "tcp/80", from: "10.0.0.2", socket: "10.0.0.1:80" }],
      hasMore: false,
      listening: ["tcp4/80", "icmp6/0"],
      vacant: [],
      tally: { dropped: 0, accepted: 1, overflows: 0 },
    },
    tokensOf: ({ arrivals }) => arrivals.map((each) => each.token),
  },
};

test.each(Object.keys(MESSAGES))(
  "a damaged %s is refused, or is just what it says",
  async (name) => {
    const { parse, limit, message, tokensOf } = MESSAGES[name];
    const good = Buffer.from(JSON.stringify(message));
    expect(parse(good)).toEqual(message);
    const isRefused = (bytes) => parse(bytes) === undefined;
    fc.assert(fc.property(fc.oneof(truncated(good), randomBytes(100)), isRefused), cases(200));
    // Few other kinds of damage leave a message that is accepted.
    const mistyped = fc
      .tuple(fc.nat(good.length - 1), fc.constantFrom(..."07afgA"))
      .map(([at, character]) => Buffer.from(good).fill(character, at, at + 1));
    const damaged = fc.oneof(
      garbage([good], limit - 2 * good.length),
      misshapen(message),
      mistyped,
    );
    let accepted = 0;
    const property = fc.property(damaged, (bytes) => {
      const parsed = parse(bytes);
      if (!parsed) return;
      accepted++;
      expect(parsed).toEqual(JSON.parse(bytes));
      for (const each of tokensOf(parsed)) expect(each).toMatch(/^fw[0-9a-f]{30}$/);
    });
    fc.assert(property, cases(800));
    expect(accepted).toBeGreaterThan(30);
  },
);

test("a body is read whole however it is cut, and no further than its limit", async () => {
  const property = fc.asyncProperty(
    randomBytes(400),
    cuts,
    fc.nat(400),
    async (bytes, cut, limit) => {
      let givenBytes = 0;
      async function* stream() {
        for (const chunk of cut(bytes)) {
          expect(givenBytes).toBeLessThanOrEqual(limit);
          givenBytes += chunk.length;
          yield chunk;
        }
      }
      const body = await readBody(stream(), limit);
      expect(body?.toString("hex")).toBe(bytes.length > limit ? undefined : bytes.toString("hex"));
    },
  );
  await fc.assert(property, cases(100));
});
