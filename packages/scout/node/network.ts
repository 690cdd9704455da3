// Makes all the attempts on the network at once.
import type { Attempt, Orders } from "../src/attempts.ts";
import type { Try } from "../src/reply.ts";
import { tryDatagram } from "./datagrams.ts";
import { now } from "./deadline.ts";
import { dnsTasks } from "./dns.ts";
import { gatewayTasks } from "./gateways.ts";
import { makeRoomFor } from "./names.ts";
import { tryPing } from "./ping.ts";
import { greeting, withServer } from "./streams.ts";
import { perform, type Task } from "./tasks.ts";
import { httpTasks } from "./web.ts";

function tasksOf(attempt: Attempt, proxy: string | undefined): Task[] {
  switch (attempt.do) {
    case "connect":
      return [
        { host: attempt.host, run: (end) => withServer(attempt, end, greeting(attempt.send)) },
      ];
    case "gateway":
      return gatewayTasks(attempt);
    case "datagram": {
      const { host, port, send } = attempt;
      return [{ host, run: (end) => tryDatagram(host, port, send, end) }];
    }
    case "ping":
      return [{ run: () => tryPing(attempt.host) }];
    case "dns":
      return dnsTasks(attempt);
    case "http":
      return httpTasks(attempt, proxy);
    case "sequence": {
      const steps = attempt.steps.flatMap((step) => httpTasks(step, proxy).slice(0, 1));
      return steps.length === attempt.steps.length ? steps : [];
    }
    default:
      return [];
  }
}

async function inTurn(steps: Task[], timeoutMs: number): Promise<Try[]> {
  const tries: Try[] = [];
  for (const step of steps) {
    tries.push(await perform(step, now() + timeoutMs));
    if (tries.at(-1)?.status === undefined) break;
  }
  return tries;
}

/** An attempt of another kind gets no tries. */
export function attemptNetwork({ attempts, proxy, timeoutMs }: Orders): Promise<Try[][]> {
  const planned = attempts.map((attempt) => ({ attempt, tasks: tasksOf(attempt, proxy) }));
  makeRoomFor(planned.flatMap(({ tasks }) => tasks.flatMap(({ host }) => host ?? [])));
  return Promise.all(
    planned.map(({ attempt, tasks }) =>
      attempt.do === "sequence"
        ? inTurn(tasks, timeoutMs)
        : Promise.all(tasks.map((task) => perform(task, now() + timeoutMs))),
    ),
  );
}
