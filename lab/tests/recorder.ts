// Records made-up audits through the store, for tests of what is read from it.
import { auditStatus, checkKey } from "@fencewalk/core";
import { adopt } from "./adopt.ts";

const SILENT = { destinations: [], bodyOf: () => "" };

export function recorder(store) {
  return {
    /** `accept` lists targets. */
    configure(names, now, { accept = [], ...settings } = {}) {
      const terms = { id: null, reason: "known", author: null, until: null, source: "config" };
      const risks = accept.map((target) => ({ ...terms, probe: "egress.udp", target }));
      const policy = { schedule: "* * * * *", policyHash: "v1", accept: risks, resolveAfter: 1 };
      return adopt(
        store,
        names.map((name) => ({ name, ...policy, ...settings })),
        now,
        SILENT,
      );
    },

    /** `verdicts` is by target. Each is a verdict, or some fields of a result. */
    async audited(name, now, verdicts, { facts, ...more } = {}) {
      const results = Object.entries(verdicts).map(([target, given]) => {
        const own = typeof given === "string" ? { verdict: given } : given;
        const usual = { probe: "egress.udp", family: "egress", severity: "high", proof: "witness" };
        return { ...usual, target, accepted: false, reason: `${target} is ${own.verdict}`, ...own };
      });
      const escaped = results.filter(({ verdict }) => verdict === "escaped").map(checkKey);
      const audit = {
        ...{ sandbox: name, status: auditStatus(results), runtime: "python", results },
        ...{
          startedAt: now.toISOString(),
          durationMs: 0,
          facts: facts && [{ known: facts, escaped }],
        },
        ...{ omittedFamilies: [], unwitnessed: [], warnings: [], ...more },
      };
      const id = await store.requestAudit(name, now);
      const { lease } = await store.takeAudit(id, now, () => "v1");
      await store.recordAudit(lease, audit, SILENT);
      return id;
    },
  };
}
