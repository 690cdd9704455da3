export { webhookBody } from "./payload.ts";
export { describeFailure, type Outcome, retryAfterMs } from "./request.ts";
export { type Answer, REQUEST_TIMEOUT_MS, requestOnce } from "./request-once.ts";
export { retryDelayMs } from "./retry.ts";
export { isRouted } from "./route.ts";
export { addressMark, PACE_MS, sendMessage } from "./send.ts";
export { sendTest } from "./send-test.ts";
