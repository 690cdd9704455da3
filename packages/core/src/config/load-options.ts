import type { Folders } from "./folders.ts";
import type { Environment } from "./variables.ts";

/** A profile of the file, and the one instance that it is applied to. */
export interface ProfileInstance {
  profile: string;
  /** As a sandbox is written, with a name and a driver that has a target. It holds no variables. */
  entry: object;
  /** As they are written, for a file that has none. */
  witnesses?: object[];
}

export interface LoadOptions {
  /** As errors should name it. */
  file: string;
  folders: Folders;
  environment: Environment;
  /** Given the folders of the operator's own probes. Without an answer, no id is checked. */
  probeIds(folders: readonly string[]): readonly string[] | undefined;
  /** What this process uses, and so needs the variables for. No names means every sandbox, and null means none. */
  uses: {
    sandboxes?: readonly string[] | null;
    alerts: boolean;
    /** Whether it audits what the API registers. Its file then needs no sandbox of its own. */
    profiles?: boolean;
    /** With `profiles`: the only pools whose sandboxes it audits. With none, it uses no witness either. */
    pools?: readonly string[];
    /** By default, as `alerts`. */
    heartbeat?: boolean;
    /** The witness that this process is, or true for the only one with a url. Its file needs no sandbox. */
    witness?: string | true;
    /** It audits this in place of the file's sandboxes, of which there need be none. */
    instance?: ProfileInstance;
    /** It only checks the file, which may hold nothing but profiles. */
    checksOnly?: boolean;
  };
}
