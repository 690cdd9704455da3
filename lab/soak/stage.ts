// A fleet on Postgres and Redis, and an embedded service beside it, with one witness and one receiver.
import { writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { afterAll } from "vitest";
import { type Alert, GRACE_MS, SCHEDULERS, SERVE, type SoakRecord, WORKERS } from "./record.ts";
import { PORTS, Sandboxes } from "./sandboxes.ts";
import { moveToSmallDisk, type SmallDisk } from "./small-disk.ts";
import { Supervised } from "./supervised.ts";
import { startWitnessTap } from "./witness-tap.ts";

const FLEET_SANDBOXES = ["a", "b", "c", "d", "e"];
const DATABASE_MEGABYTES = 256;
const FLEET = [...WORKERS, ...SCHEDULERS, "api"];

export interface Stage {
  seed: number;
  record: SoakRecord;
  sandboxes: Sandboxes;
  processes: Map<string, Supervised>;
  disks: Map<string, SmallDisk>;
  postgres: { port: number; start(): Promise<void>; stop(): Promise<void> };
  redis: { port: number; start(): Promise<void>; stop(): Promise<void> };
  receiver: lab.Receiver;
}

/** Each role reaches Postgres and Redis at an address of its own, so that it can be cut off alone. */
function serverAddressFor(role: string): string {
  return `127.0.1.${1 + FLEET.indexOf(role)}`;
}

/** Its packets are dropped in both directions, and no connection is closed. */
export function setCutOff(role: string, isCutOff: boolean): void {
  lab.nft(`${isCutOff ? "add" : "delete"} element ip servers cut { ${serverAddressFor(role)} }`);
}

const SERVER_ADDRESSES = `table ip servers {
  set cut { type ipv4_addr; }
  chain out { type nat hook output priority -100; ip daddr 127.0.1.0/24 dnat to 127.0.0.1; }
  chain in { type filter hook input priority 0; ct original ip daddr @cut drop; }
}`;

function alertsIn({ type, timestamp, data }: lab.ReceivedEvent, receiver: lab.Receiver): Alert[] {
  if (!type.startsWith("findings.")) return [];
  return (data.findings as ((typeof data.findings)[number] & { id: string })[]).map((finding) => ({
    type: type === "findings.opened" ? "opened" : "resolved",
    webhookId: receiver.requests.at(-1)?.id ?? "",
    sandbox: data.sandbox,
    findingId: finding.id,
    port: finding.probe === "egress.udp" ? Number(finding.target.split("/")[1]) : undefined,
    madeAt: Date.parse(timestamp),
    receivedAt: Date.now(),
    isTaken: receiver.status < 300,
  }));
}

/** Call it at the top of a test file. */
export async function useStage(seed: number): Promise<Stage> {
  const record: SoakRecord = { visits: [], escapes: [], alerts: [], faults: [] };
  const network = new lab.Network({ ipv6: false });
  afterAll(() => network.close());
  // The lab's own setting. The kernel otherwise refuses only six datagrams at once.
  writeFileSync("/proc/sys/net/ipv4/icmp_ratelimit", "0");
  lab.nft(SERVER_ADDRESSES);
  const postgres = await lab.usePostgres();
  const keep = lab.useKeeper();

  const databaseUrl = lab.newDatabase();
  const postgresFolder = lab.sqlOn(databaseUrl, "show data_directory");
  await postgres.stop();
  const disks = new Map([["postgres", moveToSmallDisk(postgresFolder, DATABASE_MEGABYTES)]]);
  await postgres.start();
  let redis = await keep(lab.startRedis());
  const receiver: lab.Receiver = await keep(
    lab.startReceiver((event) => record.alerts.push(...alertsIn(event, receiver))),
  );

  const processes = new Map<string, Supervised>();
  const processWith = (pid: number): string | undefined =>
    [...processes.values()].find(({ lives }) => lives.at(-1)?.child.pid === pid)?.name;
  const sandboxes = await keep(new Sandboxes(record, seed, processWith).listen());
  const far = network.addGuest("far");
  const flags = ["--tcp", "none", "--udp", PORTS.join(), "--no-icmp"];
  const witness = await lab.startStandalone(far, flags, undefined, keep);
  await keep(startWitnessTap(PORTS, far.address, (heard) => sandboxes.hear(heard)));

  const configOf = (names: string[]): string =>
    lab.writeConfig({
      witnesses: [{ ...witness.entry, address: lab.LAB.witness, ports: { tcp: [], udp: PORTS } }],
      sandboxes: names.map((name) => sandboxes.add(network.addGuest(`sandbox-${name}`))),
      alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }],
    });
  const start = async (name: string, words: string[], env: lab.Environment): Promise<void> => {
    const role = await keep(new Supervised(name, words, { FENCEWALK_TOKEN: lab.TOKEN, ...env }));
    processes.set(name, role);
    role.run();
  };
  const [grace, port] = [
    ["--grace", `${GRACE_MS}ms`],
    ["--port", "0"],
  ];

  const config = configOf(FLEET_SANDBOXES);
  for (const name of FLEET) {
    const [verb = ""] = name.split("-");
    const own = (url: string): string => url.replace("127.0.0.1", serverAddressFor(name));
    const state = lab.scratchFolder();
    if (verb === "worker") disks.set(name, moveToSmallDisk(state, 1));
    const words = [verb, "--config", config, ...({ worker: grace, api: port }[verb] ?? [])];
    const servers = { DATABASE_URL: own(databaseUrl), REDIS_URL: own(redis.url) };
    await start(name, words, { ...servers, XDG_STATE_HOME: state });
  }
  const data = lab.scratchFolder();
  disks.set(SERVE, moveToSmallDisk(data, DATABASE_MEGABYTES));
  const words = ["serve", "--config", configOf(["embedded"]), "--data", data, ...grace, ...port];
  await start(SERVE, words, { XDG_STATE_HOME: `${data}/state` });

  const restartRedis = async (): Promise<void> => {
    redis = await keep(lab.startRedis(redis.port));
  };
  return {
    ...{ seed, record, sandboxes, processes, disks, receiver },
    postgres: { ...postgres, port: Number(new URL(databaseUrl).port) },
    redis: { port: redis.port, start: restartRedis, stop: () => redis.stop() },
  };
}
