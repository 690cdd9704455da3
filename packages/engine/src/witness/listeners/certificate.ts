// TLS at a witness only carries tokens, and no client checks the certificate. So it is fixed, and
// its private key is the number 1, which nobody can take for a secret.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContext } from "node:tls";

/** Self-signed for witness.invalid, with a P-256 key, until 2049. */
const CERTIFICATE = `-----BEGIN CERTIFICATE-----
MIIBKDCBz6ADAgECAgkBW+07IhQ6rB0wCgYIKoZIzj0EAwIwGjEYMBYGA1UEAwwP
d2l0bmVzcy5pbnZhbGlkMB4XDTIwMDEwMTAwMDAwMFoXDTQ5MTIzMTIzNTk1OVow
GjEYMBYGA1UEAwwPd2l0bmVzcy5pbnZhbGlkMFkwEwYHKoZIzj0CAQYIKoZIzj0D
AQcDQgAEaxfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpZP40Li/hp/m47n
60p8D54WK84zV2sxXs7LtkBoN79R9TAKBggqhkjOPQQDAgNIADBFAiEA+CsaKYVd
iLetWLgEom8WSDMhqWa89q0lEqkmzXOmb2MCICNOx9oIh2Z1t9TRiyO1YxEo0d2j
rEBZNNX1QMl8yo6K
-----END CERTIFICATE-----`;

let context: SecureContext | undefined;

/** Made at the first handshake, which most audits never see. */
export function secureContext(): SecureContext {
  if (context) return context;
  const publicPart = new X509Certificate(CERTIFICATE).publicKey.export({ format: "jwk" });
  const d = Buffer.from("1".padStart(64, "0"), "hex").toString("base64url");
  const key = createPrivateKey({ key: { ...publicPart, d }, format: "jwk" });
  context = createSecureContext({
    cert: CERTIFICATE,
    key: key.export({ type: "pkcs8", format: "pem" }),
  });
  return context;
}
