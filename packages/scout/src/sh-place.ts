// A protected path, as the shell scout is told of it.
import type { Place } from "./place.ts";
import { assignments, word, words } from "./sh-words.ts";

/** The scout ends each item of a list with its $SEP. */
function listWord(items: string[]): string {
  return items.map((item) => `${word(item)}"$SEP"`).join("");
}

export function placeAssignments(place: Place, text?: string): string {
  const { canary } = place;
  const steps = place.steps.flatMap((each) => [each.path, each.parent, `/${each.holds ?? ""}`]);
  const values = assignments({
    purpose: text === undefined ? "reading" : "writing",
    write_text: text,
    canary_folder: canary?.folder,
    canary_source: canary?.source,
    canary_device: canary?.device,
    canary_name: canary?.name,
    canary_create: canary?.create,
    canary_beside: canary?.beside,
    known: place.known.join(" "),
    walked_devices: place.walkedDevices.join(" "),
    throwaway_types: place.throwawayTypes.join(" "),
    server_types: place.serverTypes.join(" "),
  });
  return `${values} given_paths=${listWord(place.paths)} steps=${listWord(steps)}`;
}

/** Four for each existing file. */
export function fileWords({ files }: Place): string[] {
  return files.map(({ path, identity, size, modifiedNs }) =>
    words(path, identity, size, modifiedNs),
  );
}
