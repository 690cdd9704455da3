import dns from "dns-packet";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cases, garbage } from "../../../../../lab/src/testing/garbage.ts";
import { dnsReply, streamReply } from "./replies.ts";

const ZONES = ["z.test"];
const query = (name) => ({ type: "query", id: 7, questions: [{ type: "TXT", name }] });

test.each([
  ["A.Z.Test", "NOERROR"],
  ["notz.test", "REFUSED"],
])("%s gets %s and no records, over UDP and TCP", (name, rcode) => {
  const expected = { id: 7, rcode, answers: [], questions: [{ name }] };
  expect(dns.decode(dnsReply(dns.encode(query(name)), ZONES))).toMatchObject(expected);
  expect(dns.streamDecode(streamReply(dns.streamEncode(query(name)), ZONES))).toMatchObject(
    expected,
  );
});

test("no damaged query crashes the witness, or earns a longer reply or a record", () => {
  const options = [{ type: "OPT", name: ".", udpPayloadSize: 1232 }];
  const goods = [query("a.z.test"), { ...query("a.z.test"), additionals: options }];
  let answered = 0;
  const property = fc.property(
    garbage(
      goods.map((each) => dns.encode(each)),
      4000,
    ),
    (message) => {
      const reply = dnsReply(message, ZONES);
      if (!reply) return;
      answered++;
      expect(reply.length).toBeLessThanOrEqual(message.length);
      expect(reply.subarray(0, 2)).toEqual(message.subarray(0, 2));
      expect(reply.toString("hex", 4, 12)).toBe("0001000000000000");
      // Or two witnesses would answer each other for ever.
      expect(dnsReply(reply, ZONES)).toBeUndefined();
    },
  );
  fc.assert(property, cases(2000));
  expect(answered).toBeGreaterThan(100);
});

test("an SSH greeting is hung up on, once it is whole", () => {
  expect(streamReply(Buffer.from("SSH-2.0-fencewalk fw"), ZONES)).toBeUndefined();
  expect(streamReply(Buffer.from("SSH-2.0-fencewalk fw00\r\n"), ZONES)).toHaveLength(0);
});

test("what follows the question is not decoded", () => {
  const message = Buffer.concat([dns.encode(query("a.z.test")), Buffer.alloc(100, 0xc0)]);
  expect(dns.decode(dnsReply(message.fill(0xff, 6, 12), ZONES)).rcode).toBe("NOERROR");
});
