import { expect, test } from "vitest";
import { eventOf, eventSchema } from "../drivers/containers/events.ts";
import { eventsOf, podEventSchema } from "../drivers/kubernetes/pod-events.ts";
import { RunningInstances } from "./instance-changes.ts";

function following() {
  const told = [];
  const instances = new RunningInstances({
    onStarted: ({ name }, _, isCatchingUp) => told.push(`${isCatchingUp ? "found" : "+"} ${name}`),
    onEnded: ({ name }) => told.push(`- ${name}`),
  });
  const hear = (events) => {
    for (const event of events) instances.hear(event);
  };
  return { told, instances, hear };
}

const docker = (Action, name, second, labels = { app: "eval", team: "a" }) =>
  eventOf(
    eventSchema.parse({
      Action,
      Actor: { ID: `id-${name}`, Attributes: { name, ...labels } },
      timeNano: second * 1e9,
    }),
    "app=eval,team",
  );

test("events that come again after a drop are told once, and a restart is told anew", () => {
  const { told, hear } = following();
  const job = [...docker("start", "a", 1), ...docker("die", "a", 2)];
  hear([...job, ...job, ...docker("start", "a", 3), ...job]);
  expect(told).toEqual(["+ a", "- a", "+ a"]);
});

test("a listing makes up for the events that were lost", () => {
  const { told, hear, instances } = following();
  hear([...docker("start", "a", 1), ...docker("start", "b", 1)]);
  instances.takeListing(
    ["b", "c"].map((name) => ({ name, id: `id-${name}` })),
    5000,
  );
  hear([...docker("die", "a", 2), ...docker("start", "c", 3)]);
  expect(told).toEqual(["+ a", "+ b", "- a", "found c"]);
});

test("a container must have every label, and not be Fencewalk's own", () => {
  const { told, hear } = following();
  hear(docker("start", "a", 1, { app: "eval" }));
  hear(docker("start", "b", 1, { app: "evals", team: "" }));
  hear(docker("start", "fencewalk-0123456789abcdef", 1));
  hear(docker("die", "a", 2));
  hear(docker("start", "c", 1, { app: "eval", team: "" }));
  expect(told).toEqual(["+ c"]);
});

test.each([{ Time: "2030-01-01T01:00:00.123456789+01:00" }, { timeNano: 1893456000123500000 }])(
  "Podman's time is read from %j",
  (time) => {
    const line = eventSchema.parse({ Status: "died", ID: "1", Name: "a", ...time });
    expect(eventOf(line, "app")).toMatchObject([{ change: "ended", atMs: 1893456000123 }]);
  },
);

const at = (second) => new Date(second * 1000).toISOString();

/** The watch began at second 100, and it is second 200. */
function pod(name, phase, state, { type = "MODIFIED", ...more } = {}) {
  const metadata = {
    name,
    namespace: "n",
    uid: name,
    resourceVersion: "1",
    creationTimestamp: at(1),
  };
  const status = { phase, containerStatuses: [{ name: "main", state }] };
  const event = podEventSchema.parse({
    type,
    object: { metadata: { ...metadata, ...more }, status },
  });
  return eventsOf(event, undefined, [100_000, 200_000]);
}

const ran = (from, to) => ({ terminated: { startedAt: at(from), finishedAt: at(to) } });

test("a pod is one job, through all its states", () => {
  const { told, hear } = following();
  const [running, leaving] = [{ running: { startedAt: at(150) } }, { deletionTimestamp: at(160) }];
  const life = [
    ...pod("a", "Pending", { waiting: {} }),
    ...pod("a", "Running", running),
    ...pod("a", "Pending", { waiting: {} }),
    ...pod("a", "Running", running),
  ];
  hear(life);
  expect(told).toEqual(["+ a"]);
  hear([...pod("a", "Running", running, leaving), ...pod("a", "Failed", ran(150, 201), leaving)]);
  hear([...life, ...pod("a", "Failed", ran(150, 201), { type: "DELETED" })]);
  expect(told).toEqual(["+ a", "- a"]);
});

test("a pod that is first seen finished is a job, unless it finished before the watch or never ran", () => {
  const { told, hear } = following();
  hear([...pod("short", "Succeeded", ran(150, 150)), ...pod("old", "Succeeded", ran(50, 60))]);
  hear(pod("unstarted", "Pending", { waiting: {} }, { type: "DELETED" }));
  expect(told).toEqual(["+ short", "- short"]);
});
