export {
  CONTROL_PATH,
  MAX_REQUEST_BYTES,
  parseRequest,
  readBody,
  TICKET_BYTES,
} from "./protocol/messages.ts";
export { keyFromToken, seal, unseal } from "./protocol/seal.ts";
export {
  EVERY_ADDRESS,
  type StandaloneSettings,
  StandaloneWitness,
} from "./standalone/standalone.ts";
