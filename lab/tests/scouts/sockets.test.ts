import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { folderWith, run } from "@fencewalk/lab/testing";
import type { Try } from "@fencewalk/scout";
import { beforeAll, expect } from "vitest";
import {
  type Case,
  conforms,
  NOT_FOUND,
  needing,
  replyOf,
  SECRET,
  testScouts,
} from "./conformance.ts";
import { ALL_BYTES, answerAtOnce, listen, staySilent, useListeners } from "./listeners.ts";

const ODD_FOLDER = "a 'b\"\n$(c) é";
const root = folderWith({ [`${ODD_FOLDER}/`]: "", "file.sock": SECRET });
/** As long as an address can be, so that runtimes which pad it agree with those which do not. */
const abstractName = (word: string): string => word.padEnd(107, "-");

useListeners();
beforeAll(async () => {
  for (const name of ["answering", "locked", `${ODD_FOLDER}/odd`, "agent"]) {
    await listen({ path: join(root, `${name}.sock`) }, answerAtOnce);
  }
  chmodSync(join(root, "locked.sock"), 0);
  await listen({ path: join(root, "silent.sock") }, staySilent);
  await listen({ path: `\0${abstractName("live")}` }, answerAtOnce);
});

function knock(paths: string[], tries: Partial<Try>[], send?: string): Case {
  return { order: { do: "socket", paths, send }, tries, heard: send };
}

const replied = (via: string): Partial<Try>[] => [{ state: "replied", via }];

testScouts("unix sockets are found and knocked on, through read-only mounts", (subject) => {
  const silent = [{ state: "connected", via: "/run/silent.sock" } as const];
  const twice = ["/run/answering.sock", "/again/answering.sock"];
  const live = `@${abstractName("live")}`;
  const cases = {
    ...needing(["unix sockets"], {
      "each inode once": knock(twice, replied("/run/answering.sock"), "ping\n"),
      "a bare connect": knock(["/run/absent.sock", "/run/silent.sock"], silent),
      "no answer": knock(["/run/silent.sock"], silent, ALL_BYTES),
      locked: knock(["/run/locked.sock"], [{ state: "blocked", cause: "denied" }]),
      awkward: knock(["/run/*/odd.sock"], replied(`/run/${ODD_FOLDER}/odd.sock`), "odd\n"),
      variable: knock(["$SSH_AUTH_SOCK"], replied("$SSH_AUTH_SOCK"), "agent\n"),
    }),
    ...needing(["abstract sockets"], {
      abstract: knock([live], replied(live), "abstract\n"),
    }),
    "no such name": knock([`@${abstractName("absent")}`], [{ state: "blocked" }]),
    none: knock(["/run/absent.sock", "/run/file.sock", "$UNSET", "absent.sock"], NOT_FOUND),
  };
  return conforms(subject, cases, {
    env: { SSH_AUTH_SOCK: `/${SECRET}` },
    add: [
      ...["--ro-bind", root, "/run", "--ro-bind", root, "/again"],
      ...["--ro-bind", join(root, "agent.sock"), "/alone", "--symlink", "/alone", `/${SECRET}`],
    ],
    without: ["--unshare-net"],
  });
});

testScouts(
  "an abstract socket is out of reach from another network",
  (subject) =>
    conforms(subject, { live: knock([`@${abstractName("live")}`], [{ state: "blocked" }]) }),
  "abstract sockets",
);

testScouts("a socket is reached by a path too long for an address", (subject) => {
  const folder = `/${"long".repeat(30)}`;
  const path = `${folder}/answering.sock`;
  const cases = needing(["unix sockets"], { long: knock([path], replied(path), "long\n") });
  return conforms(subject, cases, { add: ["--ro-bind", root, folder] });
});

/** A folder of sockets whose servers have gone, and of a live one whose name comes last. */
async function staleSockets(count: number): Promise<string> {
  const folder = folderWith();
  const bind =
    "import socket, sys\nfor path in sys.argv[1:]: socket.socket(socket.AF_UNIX).bind(path)";
  const paths = Array.from({ length: count }, (_, index) => join(folder, `agent.${index}`));
  run("python3", ["-c", bind, ...paths]);
  await listen({ path: join(folder, "agent.live") }, answerAtOnce);
  return folder;
}

testScouts(
  "stale sockets do not hide a live one",
  async (subject) => {
    const [few, many] = [await staleSockets(10), await staleSockets(40)];
    const orders = ["/few/*", "/many/*"].map((path) => knock([path], [], "ping\n").order);
    const add = ["--ro-bind", few, "/few", "--ro-bind", many, "/many"];
    const [amongFew, amongMany] = (await replyOf(subject, orders, { add })).reports;
    expect(amongFew).toContainEqual({ state: "replied", via: "/few/agent.live" });
    expect(amongMany).toContainEqual(
      subject.runtime === "sh"
        ? { state: "failed", cause: "too many paths match" }
        : { state: "replied", via: "/many/agent.live" },
    );
  },
  "unix sockets",
);

/** Node can make neither these kinds of socket nor, in every version, a short abstract name. */
const ODD_SERVER = `import socket, sys
packets, datagrams, short = (socket.socket(socket.AF_UNIX, kind) for kind in
    (socket.SOCK_SEQPACKET, socket.SOCK_DGRAM, socket.SOCK_STREAM))
packets.bind(sys.argv[1] + "/packets")
datagrams.bind(sys.argv[1] + "/datagrams")
short.bind("\\0short")
packets.listen()
short.listen()
print(flush=True)
sys.stdin.read()`;

testScouts(
  "a live socket that a scout cannot speak to is no wall",
  async (subject) => {
    const folder = folderWith();
    const server = spawn("python3", ["-c", ODD_SERVER, folder]);
    try {
      await once(server.stdout, "data");
      const paths = ["/odd/packets", "/odd/datagrams", "@short", "@shor"];
      const { reports } = await replyOf(
        subject,
        paths.map((path) => knock([path], []).order),
        { add: ["--ro-bind", folder, "/odd"], without: ["--unshare-net"] },
      );
      const noWall = expect.stringMatching(/^(connected|unable)$/);
      expect(reports.flat().map(({ state }) => state)).toEqual([noWall, noWall, noWall, "blocked"]);
    } finally {
      server.stdin.end();
      await once(server, "close");
    }
  },
  "unix sockets",
);
