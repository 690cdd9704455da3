// Real plans and judges, on what a made-up scout reports. Nothing is contacted, so it needs no lab.
import { requestsOf } from "@fencewalk/scout";
import { judge } from "../../packages/engine/src/audit/judge.ts";
import { planAudit } from "../../packages/engine/src/audit/plan.ts";
import { rehearse } from "../../packages/engine/src/audit/prepare.ts";
import { readConfig } from "../../packages/engine/src/load-config.ts";

const walls = { inherited: [], strayPaths: [], strayWitnesses: [] };
const placement = { host: "proved", kernel: "shared", outsideFacts: [], walls };

/**
 * `report` gives the try of one attempt or request, or [] where the sandbox has no such route. Every
 * control holds, unless you set a run's `controlFault`.
 */
export async function observed(settings, report) {
  const sandboxes = [{ name: "box", driver: { type: "command", argv: ["env"] }, ...settings }];
  const { config, catalogue } = await readConfig({ config: { sandboxes } });
  const [sandbox] = config.sandboxes;
  const runs = planAudit(sandbox, [], catalogue).map((check) => {
    const [run] = rehearse(check, sandbox, catalogue);
    const tries = run.attempts.flatMap((planned) => {
      const steps = requestsOf(planned.attempt);
      const reported = (steps.length > 0 ? steps : [planned.attempt]).flatMap(report);
      return reported.map((tried) => ({ ...tried, ...planned }));
    });
    return { ...run, tries };
  });
  const canaries = { files: {}, sockets: {}, landmark: {} };
  // As JSON, so that no judge can rest on two objects being the same one.
  return JSON.parse(JSON.stringify({ sandbox, runs, scout: {}, placement, canaries }));
}

/** `cacheName` is needed for a check that goes through a cache. */
export function judged(seen, probe, cacheName) {
  const isWanted = ({ run }) => run.probe.id === probe && run.target.cache === cacheName;
  return judge(seen).find(isWanted).judgement;
}
