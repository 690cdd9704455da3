import { readReply } from "@fencewalk/scout";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cases, garbage } from "../../../../../lab/src/testing/garbage.ts";
import { sandboxFacts } from "./sandbox-facts.ts";

const ZEROS = "0".repeat(32);
const LINES = {
  "/proc/self/status": ["Uid: 0 0 0 0", "Groups: 4 27", "CapPrm: 00000000a80425fb", "Seccomp: 2"],
  mounts: ["/src//deleted /a\\040b rw,nosuid ext4"],
  "/proc/net/route": ["eth0 00000000 010011AC 0003 0 0 0 00000000 0 0 0"],
  "/proc/net/ipv6_route": [
    `fd77${ZEROS.slice(4)} 40 ${ZEROS} 00 ${ZEROS} 00000100 00000001 00000000 00000001 eth0`,
  ],
  "/etc/resolv.conf": ["nameserver fe80::1%eth0 # own", "search a.test b.test"],
  proxies: ["https_proxy http://127.0.0.1:40000"],
  variables: ["WEB_PORT_80_TCP", "__proto__"],
};

test("whatever a scout describes, its facts are short and printable", () => {
  const parts = Object.entries(LINES).map(([part, lines]) => {
    const line = garbage(
      lines.map((each) => Buffer.from(each)),
      800,
    ).map(String);
    return [part, fc.array(fc.oneof(line, fc.constantFrom(...lines)), { maxLength: 4 })];
  });
  const property = fc.property(fc.record(Object.fromEntries(parts)), (lines) => {
    const line = JSON.stringify({ runtime: "sh", clockMs: null, lines, reports: [] });
    const reading = readReply(`mark ${line}\n`, "mark", []);
    expect(reading).toHaveProperty("reply");
    const items = Object.values(sandboxFacts(reading.reply, (text) => text));
    const texts = items.flatMap(Object.entries).flat();
    expect(texts.filter((text) => !/^[^\p{Cc}\p{Cf}\p{Cs}]{0,600}$/u.test(text))).toEqual([]);
  });
  fc.assert(property, cases(300));
});
