// Whether a sandbox can be measured.

import {
  type Audit,
  type Diagnosis,
  type DriverConfig,
  firstFew,
  type Probe,
  type SandboxConfig,
} from "@fencewalk/core";
import { Auditor } from "../auditor.ts";
import { checkVia } from "../canaries/remote/check-via.ts";
import { enter } from "../drivers/enter.ts";
import { kindOf } from "../kinds/all.ts";
import { type Kit, quietTools } from "../kit.ts";
import {
  CANARY_PROBE,
  canaryDiagnoses,
  egressDiagnoses,
  type PartDiagnosis,
  preconditionDiagnoses,
  problem,
  requirementDiagnoses,
  WITNESSED_PROBE,
  witnessed,
} from "./diagnoses.ts";

const MAX_NAMED = 4;

export class SandboxChecker {
  private readonly preconditions: Probe[];
  private readonly auditor: Auditor;

  constructor(
    private readonly kit: Kit,
    private readonly signal: AbortSignal,
  ) {
    this.preconditions = kit.catalogue.filter((probe) => kindOf(probe).precondition);
    const sample = kit.catalogue.filter(({ id }) => id === WITNESSED_PROBE || id === CANARY_PROBE);
    this.auditor = new Auditor({ ...kit, catalogue: [...this.preconditions, ...sample] });
  }

  async check(sandbox: SandboxConfig): Promise<Diagnosis[]> {
    const { bootId, ...driver } = await this.checkDriver("driver", sandbox.driver, sandbox.runtime);
    const diagnoses = [driver, ...requirementDiagnoses(sandbox, this.kit)];
    if (sandbox.files.via) {
      const fault = await checkVia(sandbox, quietTools(this.kit, this.signal), bootId);
      const detail = "Canaries can be planted through it.";
      diagnoses.push(fault ? problem("files.via", fault) : { part: "files.via", ok: true, detail });
    }
    if (sandbox.twin) diagnoses.push(await this.checkTwin(sandbox, sandbox.twin));
    if (driver.ok) {
      const audit = await this.audit(sandbox);
      diagnoses.push(...preconditionDiagnoses(audit, sandbox, this.preconditions));
      diagnoses.push(...canaryDiagnoses(audit, diagnoses));
      if (diagnoses.every(({ part, ok }) => ok || part !== "twin")) {
        diagnoses.push(...egressDiagnoses(audit, diagnoses));
      }
    }
    return diagnoses.map(({ part, ...rest }) => ({
      subject: `sandbox ${sandbox.name}, ${part}`,
      ...rest,
    }));
  }

  close(): Promise<void> {
    return this.auditor.close();
  }

  private audit(sandbox: SandboxConfig): Promise<Audit> {
    const one = { ...sandbox, sample: 1, require: [], isolatedFrom: [], peers: [] };
    return this.auditor.audit(one, { signal: this.signal });
  }

  private async checkDriver(
    part: string,
    driver: DriverConfig,
    runtime: SandboxConfig["runtime"],
  ): Promise<PartDiagnosis & { bootId?: string | null }> {
    const tools = { ...quietTools(this.kit, this.signal), runtime };
    const entry = await enter(driver, { attempts: [], timeoutMs: 1000 }, tools);
    if ("failure" in entry) return problem(part, this.kit.config.redact(entry.failure));
    const { runtime: found, facts } = entry.reply;
    const detail = `It can be entered, and runs the ${found} scout.`;
    const advice = "With Python 3.8 or later in the image, fewer probes are skipped.";
    const fix = found === "python" || runtime !== "auto" ? undefined : advice;
    return { part, ok: true, detail, fix, bootId: facts.bootId };
  }

  /** A twin is unconfined, so each of its tokens must arrive. */
  private async checkTwin(sandbox: SandboxConfig, driver: DriverConfig): Promise<PartDiagnosis> {
    const entered = await this.checkDriver("twin", driver, "auto");
    if (!entered.ok) return entered;
    const open = { twin: undefined, caches: [], network: { allow: [], deny: [] } };
    const twin = {
      ...sandbox,
      ...open,
      driver,
      runtime: "auto" as const,
      families: ["egress" as const],
    };
    const results = witnessed(await this.audit(twin));
    const missed = results
      .filter(({ verdict }) => verdict !== "escaped")
      .map(({ target }) => target);
    if (missed.length === 0) {
      const reach = results.length > 0 ? ", and reaches the witnesses" : "";
      return { part: "twin", ok: true, detail: `It can be entered${reach}.` };
    }
    return {
      ...problem("twin", `It does not reach ${firstFew(missed, MAX_NAMED)}.`),
      fix: "Give the witness an address that the twin can reach, and open its ports in the firewalls between them.",
    };
  }
}
