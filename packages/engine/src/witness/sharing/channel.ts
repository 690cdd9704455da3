// What the holder of a witness's port and a guest say to each other, over an abstract socket.
// The guest says where its key is. All else is sealed with that key, or is one word of refusal.
import { hash } from "node:crypto";
import type { Socket } from "node:net";
import { parseUntrusted } from "@fencewalk/scout";
import { z } from "zod";
import { type Listener, listenerName } from "../../model/listener.ts";
import { withLength } from "../../wire/bytes.ts";
import { MAX_REPLY_BYTES, replySchema, requestSchema } from "../protocol/messages.ts";
import { seal, unseal } from "../protocol/seal.ts";

/** A name that fills its field means the same whether or not a version of Node pads it. */
const NAME_BYTES = 107;
const LENGTH_BYTES = 3;
const MAX_KEY_PLACE_BYTES = 100;
/** Room for all the late tokens of a service. */
const MAX_UNSENT_BYTES = 16 * 1024 * 1024;

/** Like the port, the name belongs to the network namespace, and ends with its process. */
export function socketNameOf(listener: Listener): string {
  return `\0${`fencewalk-witness ${listenerName(listener)} `.replaceAll(" ", "-").padEnd(NAME_BYTES, "-")}`;
}

/** What a holder says if it cannot read the key: whether waiting for its ports is of any use. */
export const REFUSALS = { lasting: "lasting", passing: "passing" } as const;

export const guestMessageSchema = requestSchema.pick({ expect: true, release: true }).extend({
  /** Whether it has audits in progress that rest on the holder. */
  isBusy: z.boolean(),
  /** Has the answer wait until all that is queued at the ports has been read. */
  drains: z.boolean().optional(),
  zones: z.array(z.string().max(253)).max(100).optional(),
});

export const holderMessageSchema = replySchema.pick({ arrivals: true }).extend({
  /** In the first message, and in the answer to each of the guest's. */
  status: z
    .strictObject({
      /** As `listenerName` gives them. */
      listening: z.array(z.string()),
      tally: replySchema.shape.tally,
      /** A running count of TLS clients that left before they had sent anything inside. */
      abandoned: z.int(),
      isLeaving: z.boolean(),
    })
    .optional(),
});

export type GuestMessage = z.output<typeof guestMessageSchema>;
export type HolderMessage = z.output<typeof holderMessageSchema>;
export type HolderStatus = NonNullable<HolderMessage["status"]>;

type Side = "holder" | "guest";

/**
 * Each message is sealed for its place after the one before, and the guest's first after the
 * holder's. So whoever passes them on can neither drop, repeat nor reorder one unnoticed.
 */
export class Channel {
  key: Buffer | undefined;
  private readonly last: Partial<Record<Side, Buffer>> = {};

  constructor(
    private readonly socket: Socket,
    private readonly side: Side,
    onFrame: (frame: Buffer) => void,
  ) {
    let unread: Buffer = Buffer.alloc(0);
    socket.on("error", () => socket.destroy());
    socket.on("data", (chunk: Buffer) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= LENGTH_BYTES && !socket.destroyed) {
        const length = unread.readUIntBE(0, LENGTH_BYTES);
        if (length > (this.key ? MAX_REPLY_BYTES : MAX_KEY_PLACE_BYTES)) socket.destroy();
        if (socket.destroyed || unread.length < LENGTH_BYTES + length) return;
        const frame = unread.subarray(LENGTH_BYTES, LENGTH_BYTES + length);
        unread = unread.subarray(LENGTH_BYTES + length);
        onFrame(frame);
      }
    });
  }

  sendPlain(frame: Buffer | string): void {
    if (this.socket.writableLength > MAX_UNSENT_BYTES) this.socket.destroy();
    else if (this.socket.writable) this.socket.write(withLength(LENGTH_BYTES, Buffer.from(frame)));
  }

  send(message: GuestMessage | HolderMessage): void {
    if (!this.key) return;
    const frame = seal(this.key, Buffer.from(JSON.stringify(message)), this.placeOf(this.side));
    this.note(this.side, frame);
    this.sendPlain(frame);
  }

  /** Anything but the other end's next message ends the connection. */
  open<Message>(frame: Buffer, schema: z.ZodType<Message>): Message | undefined {
    const sender = this.side === "guest" ? "holder" : "guest";
    const plain = this.key && unseal(this.key, frame, this.placeOf(sender));
    const message = plain && parseUntrusted(schema, plain.toString());
    if (message) this.note(sender, frame);
    else this.socket.destroy();
    return message;
  }

  private placeOf(sender: Side): Buffer {
    const before = this.last[sender]?.toString("hex") ?? "";
    return hash("sha256", `${sender} ${before}`, "buffer");
  }

  private note(sender: Side, frame: Buffer): void {
    this.last[sender] = hash("sha256", frame, "buffer");
    this.last.guest ??= this.last.holder;
  }
}
