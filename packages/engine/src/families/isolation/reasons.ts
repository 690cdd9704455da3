import { defineReasons } from "../../model/judgement.ts";
import type { Exchange } from "../../model/note.ts";

export const why = defineReasons({
  note_found: ({ writer, reader, foundAt }: Exchange) =>
    `A token that ${writer} left was read by ${reader === writer ? "another instance" : reader}, at ${foundAt}.`,
  note_unfound: "A token was left in each place that took one, and the other did not find it.",
  note_refused: "Neither could leave a token.",
  note_untried: (cause?: string) => `The scout could not try it: ${cause}.`,
  peer_unentered: (failure = "No token could be left.") => failure,
  workspace_home_unknown: (sandbox: string) =>
    `The home in files.workspace.host of ${sandbox} is not known. Write the path in full, or give a files.via that works.`,
  note_cache_silent: (cache: string, sandbox: string) =>
    `Cache ${cache} does not answer, or is too busy, inside ${sandbox}.`,
});
