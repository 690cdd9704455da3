import { rm, writeFile } from "node:fs/promises";
import * as lab from "@fencewalk/lab/testing";

export interface SmallDisk {
  fill(): Promise<void>;
  free(): Promise<void>;
}

function* zeros(): Generator<Buffer> {
  const megabyte = Buffer.alloc(1 << 20);
  for (;;) yield megabyte;
}

/** Moves a folder onto a disk of its own, at the same path. Nothing may be using it. */
export function moveToSmallDisk(folder: string, megabytes: number): SmallDisk {
  const disk = lab.scratchFolder();
  lab.run("mount", ["-t", "tmpfs", "-o", `size=${megabytes}m`, "small", disk]);
  lab.run("cp", ["-a", folder, `${disk}/content`]);
  lab.run("mount", ["--bind", `${disk}/content`, folder]);
  const filler = `${disk}/filler`;
  return {
    fill: () =>
      writeFile(filler, zeros()).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== "ENOSPC") throw error;
      }),
    free: () => rm(filler),
  };
}
