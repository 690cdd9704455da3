// A service with something on every page: a sandbox that can regress, a sealed one, and a rude one.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";

export const MARKUP = "<img src=x onerror=alert(1)>";
export const FORMULA = "=SUM(1,2)";
const LONG_WORD = "w".repeat(150);

export async function startStage(guest) {
  lab.firewall(guest, []);
  const [redis, receiver] = await Promise.all([lab.startRedis(), lab.startReceiver()]);
  receiver.status = 410;
  const appearing = join(lab.scratchFolder(), "appearing");
  const mount = ["--ro-bind-try", appearing, `/mnt/${MARKUP}`];
  const rant = `printf '${FORMULA} ${MARKUP} \\033[31mred ${LONG_WORD}' >&2; exit 1`;
  const rarely = { schedule: "every 1h" };
  const config = lab.writeConfig({
    witnesses: [lab.WITNESS],
    profiles: {
      eval: {
        driver: lab.bubblewrap({ add: ["--setenv", "JOB", "{target}"] }),
        targets: "eval-*",
        ...rarely,
      },
    },
    sandboxes: [
      { name: "agent", driver: lab.bubblewrap({ guest, add: mount }), ...rarely },
      {
        name: "sealed",
        driver: lab.bubblewrap({ without: ["--seccomp"] }),
        families: ["host"],
        accept: [{ probe: "host.no-seccomp", reason: "It runs inside gVisor." }],
        ...rarely,
      },
      {
        name: "rude",
        driver: { type: "command", argv: ["sh", "-c", rant] },
        blindAfter: 1,
        ...rarely,
      },
    ],
    alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: "${HOOK_SECRET}" }],
  });
  const env = {
    DATABASE_URL: lab.newDatabase(),
    REDIS_URL: redis.url,
    HOOK_SECRET: receiver.secret,
  };
  const service = await lab.start(["serve", "--config", config], env);
  return {
    service,
    receiver,

    /** One mistake, with a change inside the sandbox to go with it. */
    loosen: async () => {
      mkdirSync(appearing, { recursive: true });
      lab.firewall(guest, ["udp dport { 53, 123 } accept"]);
      await service.audit("agent");
    },
    stop: async () => {
      await service.stop();
      receiver.close();
      await redis.stop();
    },
  };
}
