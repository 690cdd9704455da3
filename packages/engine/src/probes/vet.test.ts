import { expect, test } from "vitest";
import { loadCatalogue } from "./load.ts";
import { vetProbe } from "./vet.ts";

test.each(loadCatalogue("probes"))(
  "$id passes the checks that an operator's probe must",
  (probe) => {
    expect(vetProbe(probe)).toEqual([]);
  },
);
