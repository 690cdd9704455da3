// A protected path, as the shell scout is told of it.
import type { Place } from "./place.ts";
import { assignments, words } from "./sh-words.ts";

export function placeAssignments(
  { canary, contents, linked, hardLinked, subtree }: Place,
  text?: string,
): string {
  return assignments({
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
    subtree_device: subtree?.device.match(/^\d+:\d+$/)?.[0],
    subtree_root: subtree?.root,
  });
}

/** Four for each existing file. */
export function fileWords({ file, elsewhere = [] }: Place): string[] {
  return [...(file ? [file] : []), ...elsewhere].map(({ path, device, inode, size, modifiedNs }) =>
    words(path, `${device}:${inode}`, size, modifiedNs),
  );
}
