import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { NAME_PATTERN } from "@fencewalk/core";
import { expect, onTestFinished, test, vi } from "vitest";
import { exitCodeOf } from "../reports/gate.ts";
import { scopeOf } from "../set-up/scope.ts";
import { AuditUploads } from "./audit-uploads.ts";
import { Server } from "./server.ts";
import { Spool } from "./spool.ts";
import { steadyName } from "./steady-name.ts";
import { backoffMs, Uploader } from "./uploader.ts";

const TOKEN = "made-up-runner-token";
const NEVER = new AbortController().signal;
const PROBLEM = { "content-type": "application/problem+json" };

/** `runtime` only marks it, and is no part of what it says. */
function upload(sandbox, runtime, verdict = "contained", target = "a") {
  const results = [{ probe: "egress.tcp", target, verdict }];
  return { id: randomUUID(), audit: { sandbox, runtime, results, causes: [] } };
}

/** `answer` gives a status, headers and a body, or nothing to take the upload. */
async function stage(answer = () => undefined, limits = undefined) {
  const root = mkdtempSync(join(tmpdir(), "uploads-"));
  const [asked, taken, tried, dropped] = [[], [], [], []];
  const listener = createServer(async (request, response) => {
    const body = await json(
      request.headers["content-encoding"] ? request.pipe(createGunzip()) : request,
    );
    asked.push({ path: request.url, body });
    const own = answer(body, request);
    if (own === "hang up") return request.socket.destroy();
    if (!own) taken.push(body.audit?.runtime ?? body.late);
    const [status, headers, said] = own ?? [201, {}, { id: body.id }];
    response.writeHead(status, headers).end(JSON.stringify(said));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    listener.close();
    rmSync(root, { recursive: true });
  });
  const url = `http://127.0.0.1:${listener.address().port}`;
  const server = new Server(url, TOKEN);
  const folder = server.folderIn(root);
  const open = () => {
    const spool = new Spool(folder, (some) => dropped.push(...some), limits);
    const uploader = new Uploader(spool, server, (_, outcome) => tried.push(outcome));
    const send = () => {
      uploader.endHolds();
      return uploader.sendDue(NEVER);
    };
    const marks = () => spool.list().map((entry) => spool.read(entry).audit.runtime);
    return { spool, uploader, send, marks };
  };
  return { root, url, folder, open, asked, taken, tried, dropped };
}

test("processes that share a folder send each sandbox's uploads in order, with their first ids", async () => {
  const { root, folder, open, asked, taken } = await stage();
  const [one, other] = [open(), open()];
  const uploads = ["1", "2", "3", "4"].map((mark) => upload("agent", mark));
  const clock = vi.spyOn(Date, "now");
  for (const [index, each] of uploads.entries()) {
    clock.mockReturnValue(2e12 - 1000 * index);
    (index % 2 ? one : other).spool.add(each);
  }
  clock.mockRestore();
  const modes = [folder, join(folder, readdirSync(folder)[0])].map((path) => statSync(path).mode);
  expect(modes.map((mode) => mode & 0o777)).toEqual([0o700, 0o600]);
  expect(new Server("http://127.0.0.1:1", TOKEN).folderIn(root)).not.toBe(folder);

  await Promise.all([one.send(), other.send()]);
  expect([...new Set(taken)]).toEqual(["1", "2", "3", "4"]);
  expect([...new Set(asked.map(({ body }) => body.id))]).toEqual(uploads.map(({ id }) => id));
  expect(readdirSync(folder)).toEqual([]);
});

test.each([
  ["a wrong token", [401, PROBLEM, { detail: `${TOKEN} is\n\u001b[2J wrong` }], "[secret] is �[2J"],
  ["a redirect", [307, { location: "/elsewhere" }], "where the redirect leads"],
  ["a portal's page", [200, {}, "Welcome"], "Check that FENCEWALK_URL"],
  ["a server without uploads", [404, PROBLEM, { detail: "no such route" }], "takes uploads"],
  ["a gateway's complaint", [400, {}, "plain HTTP to an HTTPS port"], "HTTP 400"],
  ["an outage", "hang up", "ECONNRESET"],
])("%s loses nothing, and is not asked again at once", async (_, failure, cause) => {
  let answer = failure;
  const { open, asked, taken, tried } = await stage(() => answer);
  const { spool, uploader, send } = open();
  for (const name of ["a", "b"]) spool.add(upload(name, name));
  await send();
  expect(tried).toMatchObject([{ result: "failed", cause: expect.stringContaining(cause) }]);
  expect(asked).toMatchObject([{ path: "/api/v1/uploads" }]);
  expect(uploader.obstacleTo("b")).toBe(tried[0]);
  answer = undefined;
  await send();
  // The one that failed may have been the cause.
  expect(taken).toEqual(["b", "a"]);
});

test("what is refused or damaged is set aside, and what is forbidden waits, behind no other", async () => {
  const refusals = { bad: 400, forbidden: 403, large: 413 };
  const { folder, open, taken } = await stage(({ audit }) => {
    const status = refusals[audit?.runtime];
    return status && [status, PROBLEM, { detail: "no" }];
  });
  const { spool, send, marks } = open();
  for (const mark of ["forbidden", "behind it"]) spool.add(upload("other", mark));
  writeFileSync(join(folder, spool.add(upload("agent", "damaged")).name), "{");
  spool.add(upload("agent", "bad"));
  spool.add(upload("agent", "large", "escaped"));
  spool.add(upload("agent", "good"));
  await send();
  expect(taken).toMatchObject(["good", { escapes: [{ verdict: "escaped" }] }]);
  expect(marks()).toEqual(["forbidden", "behind it"]);
  expect(readdirSync(join(folder, "refused"))).toHaveLength(3);
});

test("a full spool drops repeats, then changes, and only then an escape", async () => {
  const { open, dropped } = await stage(undefined, { bytes: 1e6, count: 5 });
  const { spool, marks } = open();
  spool.add(upload("agent", "leak", "escaped"));
  spool.add(upload("agent", "same leak", "escaped"));
  spool.add(upload("agent", "sealed"));
  spool.add(upload("other", "other sealed"));
  spool.add(upload("agent", "still sealed"));
  const gone = ["b", "c", "d", "e", "f"].map((target) => {
    const before = marks();
    spool.add(upload("agent", target, "escaped", target));
    return before.filter((mark) => !marks().includes(mark)).join();
  });
  expect(gone).toEqual(["still sealed", "same leak", "sealed", "other sealed", "leak"]);
  expect(dropped).toHaveLength(5);
});

test("a spool is bounded in bytes too", async () => {
  const { open } = await stage(undefined, { bytes: 2500, count: 100 });
  const { spool, marks } = open();
  for (const mark of "123") spool.add(upload("agent", mark, "contained", "x".repeat(1000)));
  expect(marks()).toEqual(["1", "3"]);
});

test("what the disk refuses is sent from memory, or written once it can be", async () => {
  let answer;
  const { root, open, taken } = await stage(() => answer);
  writeFileSync(join(root, "uploads"), "");
  const { spool, send } = open();
  spool.add(upload("agent", "1", "escaped"));
  await send();
  answer = [503, {}];
  spool.add(upload("agent", "2", "escaped"));
  await send();
  expect([taken, spool.writeFault, spool.inMemoryOnly().length]).toEqual([["1"], "ENOTDIR", 1]);
  rmSync(join(root, "uploads"));
  await send();
  expect([spool.inMemoryOnly(), open().marks()]).toEqual([[], ["2"]]);
});

test("an upload goes through the proxy that the environment names", async () => {
  const { url, asked } = await stage();
  vi.stubEnv("http_proxy", url).stubEnv("no_proxy", "none.invalid");
  onTestFinished(() => vi.unstubAllEnvs());
  const outcome = await new Server("fencewalk.invalid/a", TOKEN).send(upload("agent"), NEVER);
  expect([outcome.result, asked[0].path]).toEqual([
    "recorded",
    "http://fencewalk.invalid/a/api/v1/uploads",
  ]);
});

test("the back-off doubles, heeds the server, and stays under 30 s", () => {
  expect([1, 2, 3, 6, 5000].map((failures) => backoffMs(failures, 0, 0))).toEqual([
    1000, 2000, 4000, 28_000, 28_000,
  ]);
  expect([backoffMs(1, 9000, 0), backoffMs(1, 3_600_000, 0)]).toEqual([9000, 28_000]);
});

test.each([
  [500, [["a"], ["b"]]],
  [408, [["a"], ["b"]]],
  [503, []],
])(
  "behind an upload that always gets %i, escapes go ahead unless the server is away",
  async (status, ahead) => {
    const { open, taken } = await stage(
      ({ audit }) => (audit?.runtime === "stuck" && [status, PROBLEM, {}]) || undefined,
    );
    const { spool, send, marks } = open();
    spool.add(upload("agent", "stuck", "escaped"));
    spool.add(upload("agent", "sealed"));
    for (const mark of ["leak", "same"]) spool.add(upload("agent", mark, "escaped", "b"));
    for (const _ of [1, 2]) await send();
    expect(taken).toEqual([]);
    for (const _ of [3, 4]) await send();
    expect(taken.map(({ escapes }) => escapes.map(({ target }) => target))).toEqual(ahead);
    expect(marks()).toEqual(["stuck", "sealed", "leak", "same"]);
  },
);

test("a large upload is compressed", async () => {
  const sizes = [];
  const { url, taken } = await stage((_, { socket }) => void sizes.push(socket.bytesRead));
  await new Server(url, TOKEN).send(upload("agent", "1", "contained", "x".repeat(1e5)), NEVER);
  expect([taken, sizes[0] < 2000]).toEqual([["1"], true]);
});

test("late escapes of a one-off audit are uploaded whole, reported, and known to the next", async () => {
  const { root, url, taken } = await stage();
  vi.stubEnv("FENCEWALK_URL", url).stubEnv("FENCEWALK_TOKEN", TOKEN);
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    stderr.mockRestore();
  });
  const check = { probe: "egress.udp", target: "a", family: "egress", severity: "medium" };
  const results = [{ ...check, verdict: "contained", accepted: false }];
  const audit = { sandbox: "jobs", status: "contained", results, causes: [], escapedIn: [] };
  const times = { startedAt: new Date().toISOString(), durationMs: 1 };
  const auditor = { stateFolder: root, config: { redact: String, unexpand: String } };
  const run = async (accept) => {
    const uploads = new AuditUploads({ config: "", names: [] });
    let history;
    const recorded = await uploads.record(
      auditor,
      { name: "jobs", accept, resolveAfter: 2 },
      (given) => {
        history = given;
        return { ...audit, ...times };
      },
    );
    for (const name of ["x", "y"]) {
      const samples = [{ verdict: "escaped", instance: { name }, late: true }];
      const cause = { id: name, severity: "medium" };
      history.onLateArrival({ ...check, verdict: "escaped", cause: name, samples }, cause);
    }
    const audits = uploads.withLateEscapes([recorded]);
    await uploads.send(NEVER);
    return { history, audits, codes: ["low", "high"].map((each) => exitCodeOf(audits, each)) };
  };
  const first = await run([]);
  expect(first).toMatchObject({
    audits: [{ status: "escaped", escapedIn: ["x", "y"], causes: [{ id: "x" }, { id: "y" }] }],
    codes: [1, 0],
  });
  expect(taken[1].escapes).toMatchObject([{ cause: "x", otherCauses: ["y"], samples: [{}, {}] }]);
  const { history, codes } = await run([{ probe: check.probe, reason: "Known." }]);
  expect([first.history.leakedIn, history.leakedIn]).toEqual([{}, { "egress.udp a": ["x", "y"] }]);
  expect([[...history.measuredBefore], codes]).toEqual([["egress.udp a"], [0, 0]]);
});

test("a sandbox with no config keeps its name from run to run, and shares it with no other", () => {
  const nameOf = (flags, env = {}, host = "ada", command = undefined) =>
    steadyName(scopeOf({ names: [], command }, flags), env, host);
  const docker = { docker: "agent" };
  const github = { GITHUB_REPOSITORY: "acme/evals", GITHUB_JOB: "gate", GITHUB_REF_NAME: "main" };
  const gitlab = { CI_PROJECT_PATH: "acme/evals", CI_JOB_NAME_SLUG: "gate" };
  const details = [{ context: "far" }, { host: "local" }, { witness: ["192.0.2.1"] }];
  const names = [
    nameOf(docker),
    nameOf({ ...docker, profile: "job" }),
    nameOf(docker, github, "vm-1"),
    ...["podman", "ssh", "kubernetes"].map((type) => nameOf({ [type]: "agent" })),
    ...["bob", "build.eu.example", "build.us.example"].map((host) => nameOf(docker, {}, host)),
    ...details.map((more) => nameOf({ ...docker, ...more })),
    ...["aws", "none"].map((each) => nameOf({ ...docker, metadata: [each] })),
    ...["GITHUB_WORKFLOW_REF", "GITHUB_REF", "GITHUB_HEAD_REF"].map((key) =>
      nameOf(docker, { ...github, [key]: "other" }),
    ),
    ...["CI_COMMIT_REF_NAME", "CI_MERGE_REQUEST_IID", "CI_JOB_NAME"].map((key) =>
      nameOf(docker, { ...gitlab, [key]: "other" }),
    ),
    ...["a", "b"].map((file) => nameOf({}, {}, "ada", ["srt", file])),
    ...["a", "b"].map((end) => nameOf({ ...docker, profile: `${"é x".repeat(50)}${end}` }, {}, "")),
  ];
  const shown = names.slice(0, 3).map((name) => name.replace(/-\w{6}$/, ""));
  expect(shown).toEqual(["ada.agent", "ada.job.agent", "acme-evals.gate.main.agent"]);
  expect(new Set(names.filter((name) => NAME_PATTERN.test(name))).size).toBe(names.length);
  const moved = [nameOf(docker, {}, "ada.local"), nameOf(docker, github, "vm-2")];
  expect(moved).toEqual([names[0], names[2]]);
});
