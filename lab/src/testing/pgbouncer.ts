import { assertSealed } from "../seal.ts";
import { AS_SERVICE, type Daemon, freePort, startDaemon } from "./daemon.ts";
import { scratchFile } from "./scratch.ts";

/** PgBouncer before the server of a database's URL, with its defaults. Gives the URL through it. */
export async function startPgBouncer(
  databaseUrl: string,
  mode: "session" | "transaction",
): Promise<Daemon & { url: string }> {
  assertSealed();
  const [url, port] = [new URL(databaseUrl), freePort()];
  const config = scratchFile(`[databases]
* = host=${url.hostname} port=${url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = md5
auth_file = ${scratchFile(`"${url.username}" "${url.password}"\n`)}
pool_mode = ${mode}
`);
  url.port = `${port}`;
  const daemon = await startDaemon([...AS_SERVICE, "pgbouncer", config], "127.0.0.1", port);
  return { ...daemon, url: url.href };
}
