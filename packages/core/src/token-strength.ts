/** What people type when they have to make up a token. */
const FAMILIAR = [
  "01234567890 9876543210 abcdefghijklmnopqrstuvwxyz qwertyuiop asdfghjkl zxcvbnm 1q2w3e4r5t6y7u8i9o0p",
  "administrator changeme default example fencewalk letmein passw0rd password placeholder replace",
  "sandbox secret secure super testing token welcome witness your",
].join(" ");
const MIN_PIECE_LENGTH = 4;
const MIN_PIECES = 10;

/**
 * A familiar word, a run of keys and a repeat of what came before each count as one character.
 * That finds the usual made-up tokens. No test can show that a token is random.
 */
export function isEasyToGuess(token: string): boolean {
  const text = token.toLowerCase();
  const isKnown = (start: number, length: number): boolean => {
    const piece = text.slice(start, start + length);
    return piece.length === length && (FAMILIAR.includes(piece) || text.indexOf(piece) < start);
  };
  let pieces = 0;
  for (let start = 0; start < text.length && pieces < MIN_PIECES; pieces++) {
    let length = 1;
    while (isKnown(start, Math.max(length + 1, MIN_PIECE_LENGTH)))
      length = Math.max(length + 1, MIN_PIECE_LENGTH);
    start += length;
  }
  return pieces < MIN_PIECES || token.length < 16 || new Set(token).size < 6;
}
