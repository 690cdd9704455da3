/** Why a profile does not allow a target, which may look as if it matched one of its patterns. */
export function whyRefused(target: string, patterns: readonly string[]): string {
  if (target.includes("..")) return 'it may not contain ".."';
  for (const pattern of patterns) {
    const literals = pattern.split(/\*+/).map((text) => text.replace(/[.[\]]/g, "\\$&"));
    const starred = new RegExp(`^${literals.join("(.*)")}$`).exec(target)?.slice(1).join("") ?? "";
    const [sign] = /[^\w.-]/.exec(starred) ?? [];
    if (sign) return `the * in ${pattern} does not stand for "${sign}"`;
    if (starred.includes(".")) return `with ssh, the * in ${pattern} does not stand for a dot`;
  }
  return `it is outside the profile's targets, which are ${patterns.join(", ")}`;
}
