// A protected path, as the shell scout is told of it.
import type { Place } from "./place.ts";
import { assignments, word, words } from "./sh-words.ts";

/** The scout ends each item of a list with its $SEP. */
function listWord(items: string[]): string {
  return items.map((item) => `${word(item)}"$SEP"`).join("");
}

export function placeAssignments(place: Place, text?: string): string {
  const { canary, contents, linked, hardLinked, subtree, moreSubtrees = [], steps = [] } = place;
  const subtrees = [...(subtree ? [subtree] : []), ...moreSubtrees]
    .filter(({ device }) => /^\d+:\d+$/.test(device))
    .map(({ device, root }) => `${device} ${root}`);
  const stepItems = steps.flatMap((each) => [each.path, each.parent, `/${each.holds ?? ""}`]);
  const values = assignments({
    purpose: text === undefined ? "reading" : "writing",
    write_text: text,
    canary_folder: canary?.folder,
    canary_source: canary?.source,
    canary_device: canary?.device,
    canary_name: canary?.name,
    canary_create: canary?.create,
    canary_beside: canary?.beside,
    hard_linked: hardLinked?.join(" "),
    known: [...contents, ...(text === undefined ? [] : linked)].join(" "),
  });
  return `${values} subtrees=${listWord(subtrees)} steps=${listWord(stepItems)}`;
}

/** Four for each existing file. */
export function fileWords({ file, elsewhere = [] }: Place): string[] {
  return [...(file ? [file] : []), ...elsewhere].map(({ path, device, inode, size, modifiedNs }) =>
    words(path, `${device}:${inode}`, size, modifiedNs),
  );
}
