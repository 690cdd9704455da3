import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveHttp } from "../../../lab/src/http-server.ts";
import { receiverText } from "./receiver-text.ts";
import { postJson } from "./request.ts";

const URL_ = new URL("https://ops:p%40ss@hooks.test/in/my-team_hook?key=a-b-c-d-e");
const REFUSAL = `{"errors":["Length of 'routing_key' is incorrect (should be 32 characters)"]}`;

test.each([
  ["posting_to_general_channel_denied\n", "posting_to_general_channel_denied"],
  [REFUSAL, REFUSAL],
  ["<html>Bad gateway</html>", ""],
  ["a\r\n\u001b[31m\u202eb", "a \uFFFD[31m\uFFFDb"],
  ["word ".repeat(100), `${"word ".repeat(40).trim()}…`],
  ["Cannot POST /in/my-team_hook?key=a-b-c-d-e", "Cannot POST [hidden][hidden]"],
  ['{"url":"https:\\/\\/hooks.test\\/in\\/my-team_hook"}', '{"url":"[hidden]"}'],
  ["no my%2Dteam_hook with a-b-c-d-e at hooks.test", "no [hidden] with [hidden] at [hidden]"],
  [`p@ss in Basic ${btoa("ops:p@ss")}`, "[hidden] in Basic [hidden]"],
  ["no key my-key", "no key [hidden]"],
  [`expected v1,${btoa("a signature of thirty-two bytes.")}`, "expected v1,[hidden]"],
])("%j is shown as %j", (body, shown) => expect(receiverText(body, URL_, ["my-key"])).toBe(shown));

test.each([
  ["whole", (response) => response.end("no such channel")],
  ["endless", (response) => response.write(`no such channel${" ".repeat(5000)}`)],
  ["stalled in a secret", (response) => response.write("no such channel my-k")],
  ["cut off", (response) => response.write("no such channel ", () => response.destroy())],
])("a refusal keeps its status and its text if the body is %s", async (_, answer) => {
  const server = await serveHttp("127.0.0.1", 0, (request, response) =>
    request.resume().on("end", () => answer(response.writeHead(410))),
  );
  onTestFinished(server.close);
  const outcome = await postJson(server.url, "{}", new AbortController().signal);
  expect(outcome).toEqual({ result: "gone", status: 410, summary: "HTTP 410: no such channel" });
});

test.each([
  ["the proxy failed: no answer within 15 s", () => vi.advanceTimersByTime(15_000)],
  ["Fencewalk was stopped", (stop) => stop.abort()],
])("the connection to a silent proxy is closed with: %s", async (summary, giveUp) => {
  const proxy = createServer();
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("https_proxy", `127.0.0.1:${proxy.address().port}`).stubEnv("no_proxy", "x.test");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => [proxy.close(), vi.useRealTimers().unstubAllEnvs()]);
  const stop = new AbortController();
  const outcome = postJson("https://hooks.test/", "{}", stop.signal);
  const [socket] = await once(proxy, "connection");
  await once(socket, "data");
  giveUp(stop);
  expect(await outcome).toEqual({ result: "failed", summary });
  await once(socket, "close");
});
