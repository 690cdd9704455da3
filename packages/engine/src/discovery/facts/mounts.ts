import type { Items } from "@fencewalk/core";
import { unescaped } from "../../model/mount-table.ts";

const LINE = /^(\S{1,500}) (\/\S{0,500}) (r[ow])(\S*) (\S+)(?: |$)/;
const MAX_MOUNTS = 1000;
const SAFEGUARDS = ["nosuid", "nodev", "noexec"];
/** An engine writes these anew for each instance, wherever it likes. */
const WRITTEN_FOR_EACH = /^\/(etc\/(resolv\.conf|hosts|hostname)|dev\/(termination-log|console))$/;
/** Their root is the instance's own group or namespace. */
const ROOTED_IN_INSTANCE = /^(cgroup2?|nsfs)$/;
const OWN_CANARY = /\/\.fencewalk-[0-9a-f]{24}(\/|$)/;

/** Of several mounts at one point, the last is the one that shows. */
export function mountItems(lines: readonly string[]): Items | undefined {
  if (lines.length > MAX_MOUNTS) return undefined;
  const mounts = lines.flatMap((line): [string, string][] => {
    const [, source = "", place, mode = "", options = "", type = ""] = LINE.exec(line) ?? [];
    if (place === undefined || OWN_CANARY.test(place)) return [];
    const [root = "", point = ""] = [source, place].map((path) =>
      unescaped(path).replace(/\/\/deleted$/, ""),
    );
    const flags = [mode, ...SAFEGUARDS.filter((each) => options.split(",").includes(each))].join(
      ",",
    );
    if (WRITTEN_FOR_EACH.test(point)) return [[point, mode]];
    const hasRoot = root !== "/" && !ROOTED_IN_INSTANCE.test(type);
    return [[point, `${flags} ${type}${hasRoot ? ` from ${root}` : ""}`]];
  });
  // Every process has a mount.
  return mounts.length > 0 ? Object.fromEntries(mounts) : undefined;
}
