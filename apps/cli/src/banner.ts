import { type ProcessRole, poolsOf, type Service, type StorageOptions } from "@fencewalk/service";
import { counted } from "./counted.ts";

function headline(verb: ProcessRole | "serve", service: Service): string {
  const { config, identity } = service;
  if (verb === "api") return "Fencewalk is serving the API";
  if (verb === "serve" && config.sandboxIndex.entries.length === 0)
    return "Fencewalk is taking uploads";
  const scheduled = config.sandboxIndex.entries.filter(({ profile }) => !profile);
  const count = (verb === "scheduler" ? scheduled : config.sandboxes).length;
  const sandboxes = counted(count, "sandbox", "sandboxes");
  if (verb === "scheduler") return `Fencewalk is scheduling ${sandboxes}`;
  if (!identity.pools) return `Fencewalk is auditing ${sandboxes}`;
  const pools = poolsOf(service);
  const whose = `${pools.length === 1 ? "pool" : "pools"} ${pools.join(", ")}`;
  return `Fencewalk is auditing ${sandboxes} of the ${whose}, ${identity.concurrency} at a time`;
}

/** What a process prints once it is running. */
export function banner(
  verb: ProcessRole | "serve",
  service: Service,
  { dataFolder }: StorageOptions,
  newToken: string | undefined,
): string {
  const storage = service.isEmbedded ? `with its data in ${dataFolder}` : "on Postgres and Redis";
  const { url } = service.listening;
  const lines = [
    `${headline(verb, service)}, ${storage}.`,
    newToken && `Admin token, shown only this once: ${newToken}`,
    url && `Dashboard: ${url}/${newToken ? `#token=${newToken}` : ""}`,
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}
