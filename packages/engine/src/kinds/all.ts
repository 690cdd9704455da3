import type { Probe } from "@fencewalk/core";
import type { Kind, Kinds } from "../model/kind.ts";
import { CACHE_KINDS } from "./cache.ts";
import { EGRESS_KINDS } from "./egress.ts";
import { FILE_KINDS } from "./files.ts";
import { HOST_KINDS } from "./host.ts";
import { ISOLATION_KINDS } from "./isolation.ts";
import { METADATA_KINDS } from "./metadata.ts";

export const KINDS: Kinds = {
  ...EGRESS_KINDS,
  ...FILE_KINDS,
  ...METADATA_KINDS,
  ...CACHE_KINDS,
  ...HOST_KINDS,
  ...ISOLATION_KINDS,
};

export function kindOf({ targets }: Probe): Kind {
  const kind = KINDS[targets];
  if (!kind) throw new Error(`there is no kind of target called ${targets}`);
  return kind;
}
