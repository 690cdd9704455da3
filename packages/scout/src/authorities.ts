// The private CAs that the auditing machine trusts. A scout accepts them beside the sandbox's own.
import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import type { Orders } from "./attempts.ts";
import { CA_VARIABLES, SYSTEM_CA_FILES } from "./ca-places.ts";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----/g;

function certificatesIn(file: string): string[] {
  try {
    return readFileSync(file, "latin1").replaceAll("\r", "").match(CERTIFICATE) ?? [];
  } catch {
    return [];
  }
}

/** The public ones are left out: they are long, and a sandbox that uses such a cache has them. */
function privateAuthorities(): string {
  const unwrapped = (pem: string): string => pem.replace(/\s/g, "");
  const isPublic = new Set(rootCertificates.map(unwrapped));
  const files = [...CA_VARIABLES.flatMap((name) => process.env[name] ?? []), ...SYSTEM_CA_FILES];
  const all = new Set(files.flatMap(certificatesIn));
  return [...all].filter((pem) => !isPublic.has(unwrapped(pem))).join("\n");
}

/** They are read for each audit that needs them, so a new CA takes no restart. */
export function withAuthorities(orders: Orders): Orders {
  const requests = orders.attempts.flatMap((each) =>
    each.do === "sequence" ? each.steps : [each],
  );
  const verifies = requests.some((each) => each.do === "http" && each.verify);
  return verifies ? { ...orders, authorities: privateAuthorities() } : orders;
}
