export {
  type Attempt,
  attemptSchema,
  type Fact,
  type HttpAttempt,
  type Orders,
  patienceMs,
} from "./attempts.ts";
export { UNTRUSTED } from "./ca-places.ts";
export { type Description, MAX_MOUNTS } from "./description.ts";
export type { Canary, ExistingFile, Place, Step } from "./place.ts";
export {
  type Facts,
  NO_RUNTIME,
  type Reading,
  type Reply,
  type Runtime,
  readReply,
  type Try,
} from "./reply.ts";
export { type Interpreter, loadScout, type Scout } from "./script.ts";
export { shellWord } from "./stage.ts";
export { parseUntrusted } from "./untrusted-json.ts";
