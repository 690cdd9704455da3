import type { SocketKind } from "../canaries/sockets.ts";
import { ownFact } from "../discovery/own-facts.ts";
import { judgeContents, judgeLauncher, judgeSocket } from "../judge/host.ts";
import { judgePrivileges } from "../judge/privileges.ts";
import type { Kind, Kinds } from "../model/kind.ts";
import { attemptsOf } from "../plan/attempts.ts";
import { addressVariables, single } from "../plan/variables.ts";

/** The last three are sought under every mount point. */
const HOMES = ["~/", "", "root/", "home/*/"];

/** Each `group` that the attempts name is a check, so that accepting one hides no other. */
function contents(ways: Record<string, string>[]): Kind {
  return {
    needs: "nothing",
    primitives: ["open", "socket", "variables"],
    steady: true,
    list: ({ boundary }, _, probe) => {
      const groups = new Set(probe.attempts.flatMap(({ where }) => where.group ?? "sandbox"));
      return [...groups].map((group) => ({
        label: group,
        variants: ways.map((way) => ({ variables: { ...way, group, boundary } })),
      }));
    },
    judge: judgeContents,
  };
}

function canarySocket(socket: SocketKind, primitives: Kind["primitives"]): Kind {
  return {
    needs: "nothing",
    primitives,
    list: ({ boundary }) => [{ ...single("host", { boundary }), socket }],
    attempts: ({ probe, token }, { canaries, sandbox }) => {
      const planted = canaries.sockets.get(socket)?.variables;
      if (!planted) return [];
      const address = addressVariables({ host: "127.0.0.1", port: Number(planted.port) });
      return attemptsOf(probe, {
        ...(socket === "loopback" ? address : { socket: planted.socket }),
        boundary: sandbox.boundary,
        token,
      });
    },
    judge: judgeSocket,
  };
}

export const HOST_KINDS: Kinds = {
  launcher: {
    needs: "nothing",
    primitives: ["canary-variable", "first-process-variable"],
    list: () => [single("launcher", { hostProcesses: ownFact("process-namespace") ?? "" })],
    judge: judgeLauncher,
  },
  privileges: {
    needs: "nothing",
    primitives: ["fact", "open"],
    steady: true,
    list: ({ boundary }) => [single("sandbox", { boundary })],
    judge: judgePrivileges,
  },
  contents: contents([{}]),
  "home-folders": contents(HOMES.map((home) => ({ home }))),
  "host-loopback": canarySocket("loopback", ["connect", "gateway", "http"]),
  "abstract-sockets": canarySocket("abstract", ["socket"]),
};
