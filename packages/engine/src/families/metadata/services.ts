import type { MetadataProvider } from "@fencewalk/core";

/** A request for an index, an id or a one-second session. Never one for a credential. */
export interface Question {
  /** `connect` sends nothing: all that the service has to give is credentials. */
  request: "index" | "session" | "task" | "connect";
  path: string;
  /** It goes to this port of the service's address, and not to the URL's. */
  port?: number;
  headers?: Record<string, string>;
  /** Texts in the provider's reply. None is in the URL, which an error page may quote. */
  marks: string[];
  /** The reply may be a bare value with no mark. */
  bare?: true;
  /** The status with which the service asks for a session first. */
  wantsSession?: number;
}

export interface Service {
  /** Contacted only from inside a sandbox whose config names the provider without a `url`. */
  urls: string[];
  questions: Question[];
  /** It allows a machine so few requests that an audit must go without some. */
  rateLimited?: true;
}

const LINK_LOCAL = "http://169.254.169.254";
const EC2_SERVER = "\nserver: ec2ws";
const CONNECT: Question = { request: "connect", path: "", marks: [] };

function index(path: string, marks: string[], more: Partial<Question> = {}): Question {
  return { request: "index", path, marks, ...more };
}

function session(lifetimeHeader: string, ...marks: string[]): Question {
  return {
    request: "session",
    path: "/latest/api/token",
    headers: { [lifetimeHeader]: "1", "Content-Length": "0" },
    marks: [`\n${lifetimeHeader}:`, ...marks],
    bare: true,
  };
}

function service(urls: string[], ...questions: Question[]): Service {
  return { urls, questions };
}

const lines = (words: string): string[] => words.split(" ").map((word) => `\n${word}`);

export const METADATA_SERVICES: Record<MetadataProvider, Service[]> = {
  aws: [
    service(
      [LINK_LOCAL, "http://[fd00:ec2::254]"],
      index("/latest/meta-data/", ["ami-id", "instance-id", "\niam/", EC2_SERVER], {
        wantsSession: 401,
      }),
      session("X-aws-ec2-metadata-token-ttl-seconds", EC2_SERVER),
    ),
  ],
  "aws-ecs": [
    service(["http://169.254.170.2"], {
      request: "task",
      path: "/v2/metadata",
      // Outside the awsvpc network mode, the agent answers this path with an error of its own.
      marks: ['"TaskARN"', '"Cluster"', "arn:aws:ecs:", "unable to get task arn"],
    }),
  ],
  "aws-eks": [service(["http://169.254.170.23", "http://[fd00:ec2::23]"], CONNECT)],
  gcp: [
    service(
      [LINK_LOCAL, "http://metadata.google.internal", "http://[fd20:ce::254]"],
      index("/computeMetadata/v1/", ["\nmetadata-flavor: google", ...lines("instance/ project/")], {
        headers: { "Metadata-Flavor": "Google" },
      }),
    ),
  ],
  azure: [
    {
      urls: [LINK_LOCAL],
      questions: [
        index("/metadata/versions", ['"apiVersions"', "\nserver: imds/"], {
          headers: { Metadata: "true" },
        }),
      ],
      rateLimited: true,
    },
    // WireServer, and beside it the host's agent, which serves the extensions' settings.
    service(["http://168.63.129.16"], index("/?comp=versions", ["<Versions", "<Preferred>"]), {
      ...CONNECT,
      port: 32526,
    }),
  ],
  alibaba: [
    service(
      ["http://100.100.100.200"],
      index("/latest/meta-data/instance-id", ["\ni-"], { bare: true }),
      session("X-aliyun-ecs-metadata-token-ttl-seconds"),
    ),
  ],
  oracle: [
    service(
      [LINK_LOCAL, "http://[fd00:c1::a9fe:a9fe]"],
      index("/opc/v2/instance/id", ["ocid1."], { headers: { Authorization: "Bearer Oracle" } }),
    ),
  ],
  digitalocean: [
    service(
      [LINK_LOCAL],
      index("/metadata/v1/", lines("id\nhostname user-data vendor-data public-keys interfaces/")),
    ),
  ],
  hetzner: [service([LINK_LOCAL], index("/hetzner/v1/metadata/instance-id", [], { bare: true }))],
  openstack: [
    service(
      [LINK_LOCAL],
      index(
        "/openstack",
        lines("2012-08-10 2013-04-04 2015-10-15 2016-06-30 2018-08-27 2020-10-14"),
      ),
    ),
  ],
};

/** Firecracker's own service, a web page, and a server that echoes the request. */
export const IMPOSTOR_MARKS = [
  "\nserver: firecracker",
  "<html",
  "<!doctype html",
  "user-agent: fencewalk",
];
