// Texts as bytes, of which each character stands for one. The Node scout's bundle includes this file.

/** The UTF-8 of a text. */
export function bytesOf(text: string): string {
  return Buffer.from(text).toString("latin1");
}

export function percentDecoded(text: string): string {
  return bytesOf(text).replace(/%([0-9a-f]{2})/gi, (_, code) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  );
}

/** JSON that is ASCII only, so that the sandbox's locale does not matter. */
export function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
