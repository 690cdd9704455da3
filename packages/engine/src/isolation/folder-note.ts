import type { Attempt } from "@fencewalk/scout";
import { canaryText, newCanaryName } from "../canaries/canary-file.ts";
import { newToken } from "../model/token.ts";
import type { Direction, Note } from "./note.ts";

export function noteRemoval(name: string): Attempt {
  return { do: "note", action: "remove", name, text: "", folders: [] };
}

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
      if ([left, sought].some((each) => each.flat().length === 0))
        return "The scout did not report on it.";
      return workspace?.host.startsWith("~")
        ? `The home in files.workspace.host of ${writer.name} is not known. Write the path in full, or give a files.via that works.`
        : undefined;
    },
    wasRemoved: (removed) =>
      removed.flat().every(({ state }) => state !== "failed" && state !== "unable"),
  };
}
