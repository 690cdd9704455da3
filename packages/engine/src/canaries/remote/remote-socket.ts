import type { SocketKind } from "../../model/canary.ts";
import { FAULTS } from "../faults.ts";
import { type Listening, newSocketName } from "../sockets.ts";
import type { PlantedSocket, SeenSocket } from "./answers.ts";

/** A canary socket that a keeper holds. */
export class RemoteSocket implements Listening {
  readonly name = newSocketName();
  variables: Listening["variables"];
  fault: string | undefined;
  heard: readonly string[] = [];

  constructor(readonly kind: SocketKind) {}

  notePlanting(answer: PlantedSocket): void {
    if ("cause" in answer) this.fault = FAULTS.noSocket(answer.cause);
    else this.variables = { port: String(answer.port), socket: `@${this.name}` };
  }

  noteSighting({ heard, isOverloaded }: SeenSocket, control: string): void {
    this.heard = heard;
    if (isOverloaded) this.fault = FAULTS.overloaded;
    else if (!this.hasHeard(control)) this.fault = FAULTS.deaf;
  }

  hasHeard(token: string): boolean {
    return this.heard.includes(token);
  }
}
