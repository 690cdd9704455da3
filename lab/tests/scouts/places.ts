import { statSync } from "node:fs";
import { join } from "node:path";
import { folderWith } from "@fencewalk/lab/testing";
import type { Place, Try } from "@fencewalk/scout";
import { type Case, newToken } from "./conformance.ts";

export const EMPTY: Place = {
  files: [],
  steps: [],
  paths: [],
  known: [],
  walkedDevices: [],
  throwawayTypes: [],
  serverTypes: [],
};

/** A protected folder on the host, with a canary in it. */
export function plant(folderName = "keys") {
  const token = newToken();
  const name = `canary-${newToken()}`;
  const root = folderWith({ [`${folderName}/${name}`]: `A canary. ${token}\n` });
  const folder = join(root, folderName);
  const { dev, size } = statSync(join(folder, name));
  const canary = { folder, device: `${dev}`, name, size, create: "made" };
  return { token, root, folder, place: { ...EMPTY, canary } };
}

export function reading(place: Place, outcome: Partial<Try>): Case {
  return { order: { do: "read", place }, tries: [outcome], isAmongOthers: true };
}

export function writing(place: Place, outcome: Partial<Try>): Case {
  return {
    order: { do: "write", place, text: "%s 'text'\n" },
    tries: [outcome],
    isAmongOthers: true,
  };
}
