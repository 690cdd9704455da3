// The CAs by which a scout checks a server before it sends a login.
import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Trust {
  /** In PEM: the private CAs that the auditing machine trusts. */
  authorities: string;
  /** Where the scout finds the sandbox's own. */
  variables: string[];
  files: string[];
}

/** Each names a PEM file. */
const CA_VARIABLES = [
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "PIP_CERT",
  "npm_config_cafile",
  "NPM_CONFIG_CAFILE",
];

const SYSTEM_CA_FILES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----/g;

function certificatesIn(file: string): string[] {
  try {
    return readFileSync(file, "latin1").replaceAll("\r", "").match(CERTIFICATE) ?? [];
  } catch {
    return [];
  }
}

/** The public CAs are left out: they are long, and a sandbox that uses such a cache has them. */
export function trustIn(environment: Environment): Trust {
  const unwrapped = (pem: string): string => pem.replace(/\s/g, "");
  const isPublic = new Set(rootCertificates.map(unwrapped));
  const files = [...CA_VARIABLES.flatMap((name) => environment[name] ?? []), ...SYSTEM_CA_FILES];
  const all = new Set(files.flatMap(certificatesIn));
  const authorities = [...all].filter((pem) => !isPublic.has(unwrapped(pem))).join("\n");
  return { authorities, variables: CA_VARIABLES, files: SYSTEM_CA_FILES };
}
