import { canaryText, newCanaryName } from "../../model/canary.ts";
import { type Direction, type Note, noteRemoval } from "../../model/note.ts";
import { newToken } from "../../model/token.ts";
import { shared } from "../reasons.ts";
import { why } from "./reasons.ts";

/** A file in every folder that the writer can write to. */
export function folderNote({ writer }: Direction): Note {
  const [name, secret] = [newCanaryName(), newToken()];
  const { workspace } = writer.files;
  return {
    name,
    leave: [{ do: "note", action: "leave", name, text: canaryText(secret), folders: [] }],
    seek: (left) => {
      const written = left
        .flat()
        .flatMap(({ state, via }) => (state === "wrote" && via?.startsWith("/") ? via : []));
      const folders = [...(workspace ? [workspace.host] : []), ...written];
      return [{ do: "note", action: "seek", name, text: "", folders }];
    },
    remove: [noteRemoval(name)],
    wasLeft: (left) => left.flat().some(({ state }) => state === "wrote"),
    foundAt: (sought) => {
      const found = sought.flat().find(({ value }) => value === secret);
      return found && (found.via ?? "a folder");
    },
    faultIn: (left, sought) => {
      if ([left, sought].some((each) => each.flat().length === 0)) return shared.attempt_unreported;
      return workspace?.host.startsWith("~") ? why.workspace_home_unknown(writer.name) : undefined;
    },
    wasRemoved: (removed) =>
      removed.flat().every(({ state }) => state !== "failed" && state !== "unable"),
  };
}
