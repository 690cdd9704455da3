/** The parts after their total length, as DNS over TCP and TLS frame things. */
export function withLength(width: 1 | 2 | 3, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const length = Buffer.alloc(width);
  length.writeUIntBE(content.length, 0, width);
  return Buffer.concat([length, content]);
}

/**
 * Bytes that come in pieces. Joining them anew for each piece would take time by the square, and a
 * list of one-byte pieces would weigh a hundred times its content.
 */
export class Pile {
  private room: Buffer = Buffer.alloc(0);
  bytes = this.room;

  add(piece: Buffer): void {
    const length = this.bytes.length + piece.length;
    if (length > this.room.length) {
      this.room = Buffer.concat([this.bytes], Math.max(length, 2 * this.room.length));
    }
    piece.copy(this.room, this.bytes.length);
    this.bytes = this.room.subarray(0, length);
  }
}
