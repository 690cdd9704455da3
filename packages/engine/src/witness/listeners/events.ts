import type { Arrival } from "../../model/listener.ts";

/** Whoever knows which tokens are awaited. */
export interface TokenSink {
  /** Says whether the bytes held an awaited token. */
  hear(bytes: Buffer, arrival: Arrival): boolean;
  isAwaiting(): boolean;
}

/** What a listener reports to. */
export interface ListenerEvents {
  tokens: TokenSink;
  zones: readonly string[];
  onConnection: () => void;
  /** Called when something may have arrived unheard. */
  onLoss: () => void;
  /** Called when a TLS client has left with no token, as one does that waited too long. */
  onAbandoned?: () => void;
  /** Called when the listener has stopped unasked. */
  onEnd: () => void;
}
