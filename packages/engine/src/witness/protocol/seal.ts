// Encrypts and authenticates the control port's messages, so that it needs no TLS.
// A sealed message is a random salt, then AES-256-GCM's ciphertext and tag, under a key for that salt.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes, scrypt } from "node:crypto";

const CIPHER = "aes-256-gcm";
const KEY_BYTES = 32;
const IV_BYTES = 12;
const SALT_BYTES = 32;
const TAG_BYTES = 16;
/** Whoever records a message can test guesses of the token against it, so each guess is made dear. */
const SCRYPT_COST = { N: 2 ** 15, r: 8, p: 1, maxmem: 64 * 2 ** 20 };

/** Both ends need this before they have spoken, so its salt is fixed. */
export function keyFromToken(token: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(token, "fencewalk witness v2", KEY_BYTES, SCRYPT_COST, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}

/** A reply's key depends on its request's salt, so it fits no other request, and is no request. */
function messageKey(key: Buffer, salt: Buffer, request?: Buffer): [key: Buffer, iv: Buffer] {
  const purpose = request
    ? Buffer.concat([Buffer.from("reply to "), request.subarray(0, SALT_BYTES)])
    : "request";
  const bytes = Buffer.from(hkdfSync("sha256", key, salt, purpose, KEY_BYTES + IV_BYTES));
  return [bytes.subarray(0, KEY_BYTES), bytes.subarray(KEY_BYTES)];
}

/** Seals a request, or with `request` the reply to that sealed request. */
export function seal(key: Buffer, plain: Buffer, request?: Buffer): Buffer {
  const salt = randomBytes(SALT_BYTES);
  const cipher = createCipheriv(CIPHER, ...messageKey(key, salt, request));
  return Buffer.concat([salt, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Gives nothing unless `seal` made just these bytes, with this key and for this request. */
export function unseal(key: Buffer, sealed: Buffer, request?: Buffer): Buffer | undefined {
  if (sealed.length < SALT_BYTES + TAG_BYTES) return undefined;
  const salt = sealed.subarray(0, SALT_BYTES);
  const decipher = createDecipheriv(CIPHER, ...messageKey(key, salt, request));
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
  try {
    const plain = decipher.update(sealed.subarray(SALT_BYTES, -TAG_BYTES));
    return Buffer.concat([plain, decipher.final()]);
  } catch {
    return undefined;
  }
}
