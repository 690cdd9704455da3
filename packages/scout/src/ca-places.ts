// Where programs find the CAs that they trust.

/** Each names a PEM file. */
export const CA_VARIABLES = [
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "PIP_CERT",
  "npm_config_cafile",
  "NPM_CONFIG_CAFILE",
];

export const SYSTEM_CA_FILES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** The cause of a try that ended at the handshake, with its request unsent. */
export const UNTRUSTED = "untrusted certificate";
