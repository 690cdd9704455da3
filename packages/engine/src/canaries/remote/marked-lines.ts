/** Picks what follows a marker, up to the line's end, out of text that comes in pieces. */
export class MarkedLines {
  private readonly lines: string[] = [];
  private taken = 0;
  /** The end of the text so far, in which a marker may have begun. */
  private tail = "";
  /** Set from a marker until the end of its line. */
  private open: string | undefined;

  constructor(private readonly marker: string) {}

  /** It reads only the new piece, so a trickle after a flood costs no more than the trickle. */
  add(piece: string): void {
    const text = this.tail + piece;
    this.tail = "";
    for (let at = 0; at < text.length; ) {
      if (this.open === undefined) {
        const start = text.indexOf(this.marker, at);
        if (start < 0) this.tail = text.slice(Math.max(at, text.length - this.marker.length));
        if (start < 0) return;
        at = start + this.marker.length;
      }
      const end = text.indexOf("\n", at);
      this.open = (this.open ?? "") + text.slice(at, end < 0 ? undefined : end);
      if (end < 0) return;
      this.lines.push(this.open.trim());
      this.open = undefined;
      at = end + 1;
    }
  }

  take(): string | undefined {
    return this.taken < this.lines.length ? this.lines[this.taken++] : undefined;
  }
}
