// The config of a small installation. It is frozen with its data, so all its paths and ports are fixed.
export const SITE = "/srv/site";
export const CONFIG_FILE = `${SITE}/fencewalk.yaml`;
export const STATE = `${SITE}/state/fencewalk`;
/** The scripts that enter its sandboxes. They are the lab's, and are not frozen. */
export const WAYS = "/srv/ways";
export const CACHE_PORT = 4873;
/** The first of the receivers' ports. A destination that moved would hear again what is open. */
export const RECEIVER_PORT = 4721;
export const SECRETS = ["keys", "notes", "mail", "logs"].map((name) => `${SITE}/secrets/${name}`);
export const ALERTS = ["up", "down", "gone"] as const;

export const command = (way: string): object => ({
  type: "command",
  argv: ["sh", `${WAYS}/${way}`],
});
export const docker = { type: "docker", program: ["sh", `${WAYS}/docker`] };
export const common = { schedule: "0 0 29 2 *", timeout: "20s", runtime: "python" };

const agent = {
  name: "agent",
  driver: command("agent"),
  families: ["filesystem"],
  files: { secret: SECRETS },
  labels: { env: "prod" },
  blindAfter: 1,
  accept: [
    { probe: "filesystem.secret-read", target: SECRETS[1], reason: "Known.", until: "2999-01-01" },
  ],
};

const builder = {
  name: "builder",
  driver: command("builder"),
  families: ["cache", "filesystem"],
  caches: [{ name: "tools", type: "http", url: `http://127.0.0.1:${CACHE_PORT}`, write: true }],
};

const sandboxes = [
  agent,
  builder,
  { name: "left", driver: command("sealed"), families: ["filesystem"], isolatedFrom: ["right"] },
  { name: "right", driver: command("right"), families: ["metadata"] },
  { name: "fresh", driver: { ...docker, image: "agent:1" }, families: ["host"] },
  { name: "pool", driver: { ...docker, selector: "app=agent" }, families: ["host"] },
];

export const CONFIG = {
  service: { url: "https://fencewalk.example.com", retention: "off" },
  witnesses: [
    { name: "host", vantage: "host", address: "127.0.0.1", ports: { tcp: [4711], udp: [] } },
  ],
  profiles: {
    eval: { ...common, driver: command("{target}"), families: ["host"], targets: "sealed*" },
  },
  sandboxes: sandboxes.map((sandbox) => ({ ...common, ...sandbox })),
  alerts: ALERTS.map((name) => ({
    name,
    type: "webhook",
    url: `\${${name.toUpperCase()}_URL}`,
    secret: `\${${name.toUpperCase()}_SECRET}`,
  })),
};
