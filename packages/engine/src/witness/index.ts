export {
  CONTROL_PATH,
  MAX_REQUEST_BYTES,
  parseRequest,
  readBody,
  TICKET_BYTES,
} from "./protocol.ts";
export { keyFromToken, seal, unseal } from "./seal.ts";
export { EVERY_ADDRESS, type StandalonePost, StandaloneWitness } from "./standalone/standalone.ts";
