// Real sandboxes whose driver reports to the soak, which so opens a port for exactly the audits it chooses.
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import * as lab from "@fencewalk/lab/testing";
import { judgeCheck } from "./judge.ts";
import { type Random, seeded } from "./random.ts";
import type { SoakRecord, Visit } from "./record.ts";
import { type Heard, PAYLOAD_START } from "./witness-tap.ts";

export const PORTS = [5001, 5002, 5003, 5004, 5005, 5006, 5007, 5008];
/** A check that escapes within ten audits of a fix is on its way to flapping, and then stays open. */
const CALM_VISITS = 12;
const VISITS_PER_OPENING = 3;

/** The script is read first, so that a frozen worker cannot hold the sandbox's turn. */
const DRIVER = `script=$(cat); exec 3<>/dev/tcp/127.0.0.1/$0 || exit
echo "$1 $PPID" >&3; shift; read -r <&3 || exit
printf '%s\\n' "$script" | "$@" 3>&-; status=$?
echo left >&3; read -r <&3; exit $status`;

interface Sandbox {
  name: string;
  guest: lab.Guest;
  random: Random;
  visits: Visit[];
  /** One scout is inside at a time, so that each token belongs to a known visit. */
  turn: Promise<void>;
  openPort?: number;
  openVisitsLeft: number;
}

type AtEscape = () => Promise<void>;

export class Sandboxes {
  /** Whether ports are opened at random. */
  isOpening = false;
  private readonly all: Sandbox[] = [];
  private readonly tokens = new Set<string>();
  private readonly aims = new Map<string, AtEscape>();
  private readonly port = lab.freePort();
  private readonly server = createServer((socket) => void this.admit(socket));

  constructor(
    private readonly record: SoakRecord,
    private readonly seed: number,
    private readonly processWith: (pid: number) => string | undefined,
  ) {}

  async listen(): Promise<this> {
    await once(this.server.listen(this.port, "127.0.0.1"), "listening");
    return this;
  }

  close(): void {
    this.server.close();
  }

  /** Gives its entry in a config. */
  add(guest: lab.Guest): object {
    const { name } = guest;
    const random = seeded(`${name} ${this.seed}`);
    this.all.push({ name, guest, random, visits: [], turn: Promise.resolve(), openVisitsLeft: 0 });
    lab.firewall(guest, []);
    const { argv } = lab.bubblewrap({ guest });
    return {
      name,
      driver: { type: "command", argv: ["bash", "-c", DRIVER, `${this.port}`, name, ...argv] },
      families: ["egress"],
      schedule: "*/2 * * * * *",
      resolveAfter: 1,
    };
  }

  /** Those that have not been audited since then. */
  unvisitedSince(time: number): string[] {
    return this.all
      .filter(({ visits }) => (visits.at(-1)?.enteredAt ?? 0) <= time)
      .map(({ name }) => name);
  }

  /** Opens a port for the process's next audit, and holds that audit's end until `act` is done. */
  aim(process: string, act: AtEscape): () => void {
    this.aims.set(process, act);
    return () => void (this.aims.get(process) === act && this.aims.delete(process));
  }

  /** Controls come from no sandbox, and a scout may send its token more than once. */
  hear({ from, port, payload, at }: Heard): void {
    const visits = this.all.find(({ guest }) => guest.address === from)?.visits;
    const visit = visits?.findLast(({ enteredAt }) => enteredAt <= at);
    if (!visit || this.tokens.has(payload)) return;
    this.tokens.add(payload);
    this.record.escapes.push({ visit, port, at });
  }

  private async admit(socket: Socket): Promise<void> {
    // A driver that is killed just closes its connection.
    const reader = createInterface(socket).on("error", () => reader.close());
    const lines = reader[Symbol.asyncIterator]();
    const nextLine = (): Promise<string> =>
      lines.next().then(
        ({ value }) => value ?? "",
        () => "",
      );
    socket.on("error", () => {});
    const [name, pid] = (await nextLine()).split(" ");
    const sandbox = this.all.find((each) => each.name === name);
    const process = this.processWith(Number(pid));
    if (!sandbox || !process) return void socket.destroy();
    sandbox.turn = sandbox.turn.then(async () => {
      const visit = this.begin(sandbox, process, Number(pid));
      socket.write("\n");
      await nextLine();
      const act = this.aims.get(process);
      if (act && this.record.escapes.some((each) => each.visit === visit)) {
        this.aims.delete(process);
        await act();
      }
      visit.leftAt = Date.now();
      socket.end("\n");
    });
  }

  private begin(sandbox: Sandbox, process: string, pid: number): Visit {
    const openPort = this.portFor(sandbox, this.aims.has(process));
    if (openPort !== sandbox.openPort) {
      // Only that probe's datagrams pass, so that an open port is one finding.
      const start = `@th,64,${8 * PAYLOAD_START.length} 0x${Buffer.from(PAYLOAD_START).toString("hex")}`;
      lab.firewall(sandbox.guest, openPort ? [`udp dport ${openPort} ${start} accept`] : []);
      sandbox.openPort = openPort;
    }
    const times = { enteredAt: Date.now(), leftAt: Infinity };
    const visit = { sandbox: sandbox.name, process, pid, openPort, ...times };
    sandbox.visits.push(visit);
    this.record.visits.push(visit);
    return visit;
  }

  private portFor(sandbox: Sandbox, isAimed: boolean): number | undefined {
    const { random, openPort } = sandbox;
    const staysOpen = this.isOpening && !isAimed && sandbox.openVisitsLeft-- > 0;
    if (staysOpen && openPort) return openPort;
    const opens = isAimed || (this.isOpening && random.between(1, VISITS_PER_OPENING) === 1);
    sandbox.openVisitsLeft = opens && !isAimed ? random.pick([0, 0, 0, 0, 1, 2, 3]) : 0;
    return opens ? PORTS.find((port) => this.isSettled(sandbox, port)) : undefined;
  }

  /** A port whose last escape still lacks its alert stays shut, or the next alert would hide that. */
  private isSettled({ name, visits }: Sandbox, port: number): boolean {
    const recent = visits.slice(-CALM_VISITS);
    const since = recent[0]?.enteredAt ?? 0;
    return (
      !recent.some(({ openPort }) => openPort === port) &&
      !this.record.alerts.some(
        (each) => each.sandbox === name && each.port === port && each.receivedAt > since,
      ) &&
      judgeCheck(this.record, { sandbox: name, port }).violations.length === 0
    );
  }
}
