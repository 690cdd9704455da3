// initdb takes a second, so the tests copy one folder for every Postgres server that they start.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, openSync, renameSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { enterLab } from "../lab/machine/enter.mjs";
import { findProgram, root } from "./set-up.mjs";

const SCRIPT = `unshare --map-user=1000 --map-group=1000 "$0" -U lab --auth=trust --no-sync /srv/server >/dev/null
tar -c -C /srv/server .`;

/**
 * An archive of a server's folder, with no tables.
 * @returns {Promise<string>} Its path, relative to the checkout.
 */
export async function ensureBlankServer() {
  const initdb = findProgram("initdb") ?? "initdb";
  const inputs = [SCRIPT, initdb, statSync(initdb).mtimeMs];
  const digest = createHash("sha256").update(inputs.join("\n")).digest("hex").slice(0, 12);
  const path = `.cache/blank-server/${digest}.tar`;
  const [file, draft] = [join(root, path), join(root, `${path}.${process.pid}`)];
  if (existsSync(file)) return path;

  mkdirSync(dirname(file), { recursive: true });
  const lab = enterLab(
    root,
    ["sh", "-ec", SCRIPT, initdb],
    ["ignore", openSync(draft, "w"), "inherit"],
  );
  const [code] = await once(lab, "close");
  if (code !== 0) process.exit(1);
  renameSync(draft, file);
  return path;
}
