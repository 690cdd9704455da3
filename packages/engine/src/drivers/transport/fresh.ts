import { hash, randomBytes } from "node:crypto";
import { join } from "node:path";
import { type DriverConfig, errorMessage, type Instance } from "@fencewalk/core";
import { z } from "zod";
import { ENTRY_LEASE_MS, Journal, type JournalEntry } from "../../state/journal.ts";
import { DriverError, type DriverTools, environmentOf } from "./driver.ts";

const MAX_SWEPT = 4;
const ENGINE_VARIABLE = /^(DOCKER_(HOST|CONTEXT|CONFIG)|CONTAINERS?_.*|KUBECONFIG)$/;

const FRESH_NAME = /^fencewalk-[0-9a-f]{16}$/;
/** How a plan shows the name. */
export const SOME_FRESH_NAME = "fencewalk-ID";

type Removal = (name: string, tools: DriverTools) => Promise<unknown>;

/** A container or pod that is made for one command. */
export interface FreshInstance {
  name: string;
  /** If the engine may still be making it, the next audit removes it once more. */
  remove(mayBeUnderWay: boolean): Promise<void>;
  /** The engine has removed it already. */
  forget(): void;
}

/** Only a driver that talks to the same engine can remove what an earlier one left. */
function journalOf(driver: DriverConfig, tools: DriverTools): Journal<string> {
  const { type, argv, context, kubeconfig, namespace } = driver;
  const variables = Object.entries(environmentOf(driver, tools))
    .filter(([name]) => ENGINE_VARIABLE.test(name))
    .sort();
  const engine = JSON.stringify([type, argv, context, kubeconfig, namespace, variables]);
  const folder = hash("sha256", engine).slice(0, 16);
  return new Journal(join(tools.stateFolder, "instances", folder), z.string().regex(FRESH_NAME));
}

/** Removes what audits that died have left, and writes a new name into the journal. */
export async function reserveInstance(
  driver: DriverConfig,
  tools: DriverTools,
  removal: Removal,
): Promise<FreshInstance> {
  const journal = journalOf(driver, tools);
  // An interrupted audit cleans up too.
  const uninterrupted = { ...tools, signal: undefined };
  const remove = async (entry: JournalEntry<string>, again: boolean): Promise<void> => {
    try {
      for (const name of entry.canaries) await removal(name, uninterrupted);
      if (!again) return entry.close();
    } catch (error) {
      const what = `${entry.canaries.join(", ")} may be left behind, and the next audit tries again`;
      tools.warn(`${what}. ${errorMessage(error)}`);
    }
    entry.abandon();
  };
  const abandoned: JournalEntry<string>[] = [];
  for (const warning of journal.sweep((entry) => abandoned.push(entry))) tools.warn(warning);
  await Promise.all(abandoned.slice(0, MAX_SWEPT).map((entry) => remove(entry, false)));
  const name = `fencewalk-${randomBytes(8).toString("hex")}`;
  try {
    const entry = journal.record([name], ENTRY_LEASE_MS);
    return { name, remove: (again) => remove(entry, again), forget: entry.close };
  } catch (error) {
    throw new DriverError(`Nothing was started, because ${errorMessage(error)}.`);
  }
}

/** A row of a selector's listing. Fencewalk's own fresh instances are left out. */
export function listed(name: string | undefined, created: string, id?: string): Instance[] {
  if (!name || FRESH_NAME.test(name)) return [];
  return [{ name, id, createdAt: new Date(created).toJSON() ?? undefined }];
}
