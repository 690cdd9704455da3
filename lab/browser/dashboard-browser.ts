// Chromium, watched for what no page may do.
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createRequire } from "node:module";
import * as lab from "@fencewalk/lab/testing";
import { chromium } from "playwright-core";
import { expect } from "vitest";
import { findProgram } from "../../scripts/set-up.mjs";

const require = createRequire(import.meta.url);
const AXE = require.resolve("axe-core/axe.min.js");

/** The build that Playwright takes by default. It paints no window, and so costs less than half. */
export const launchBrowser = () =>
  chromium.launch({ executablePath: findProgram("chromium-headless-shell") });

/** A new profile. `faults` gathers errors, CSP violations, and requests that lead outside `root`. */
export async function openPage(browser, root, options = {}) {
  const context = await browser.newContext({ baseURL: `${root}/`, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("console", (message) => {
    if (message.type() === "error") faults.push(`${message.location().url} ${message.text()}`);
  });
  context.on("request", (sent) => {
    if (!sent.url().startsWith(`${root}/`)) faults.push(`a request to ${sent.url()}`);
  });
  return { page, faults, close: () => context.close() };
}

export async function settled(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.getByRole("heading", { level: 1 }).waitFor();
  await page.waitForFunction(() => !document.querySelector(".loading"));
}

/** Loading axe costs more than a run, so a document keeps it. */
async function runAxe(page, options) {
  if (!(await page.evaluate(() => "axe" in window))) {
    await page.evaluate(`${readFileSync(AXE, "utf8")}\n;0`);
  }
  return page.evaluate(async (given) => (await window.axe.run(given)).violations, {
    resultTypes: ["violations"],
    selectors: false,
    ...options,
  });
}

/** It passes axe in both themes, and fits a phone. The second theme differs only in its colours. */
export async function expectFit(on, path) {
  await settled(on);
  for (const colorScheme of ["light", "dark"]) {
    await on.emulateMedia({ colorScheme });
    const violations = await runAxe(on, colorScheme === "dark" && { runOnly: "color-contrast" });
    const grave = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const found = grave.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect.soft(found, `${path}, ${colorScheme}`).toEqual([]);
  }
  await on.setViewportSize({ width: 320, height: 700 });
  const overflow = await on.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `${path} on a phone`).toBeLessThanOrEqual(0);
  await on.setViewportSize({ width: 1280, height: 720 });
}

/** What is painted green, by its colour and not by its class. */
export function greenThings(page, within = "body") {
  return page.locator(within).evaluate((root) => {
    const isGreen = (colour) => {
      const [red, green, blue, alpha = 1] = colour.match(/[\d.]+/g).map(Number);
      return alpha > 0 && green > red + 8 && green > blue + 4;
    };
    const painted = [...root.querySelectorAll("*")].filter((element) => {
      const { color, backgroundColor } = getComputedStyle(element);
      return isGreen(color) || isGreen(backgroundColor);
    });
    return painted.map((element) => element.outerHTML.slice(0, 80));
  });
}

/** A reverse proxy that serves `upstream` under `prefix`, and nothing elsewhere. */
export async function startPrefixProxy(upstream, prefix) {
  const server = await lab.serveHttp("127.0.0.1", 0, (incoming, outgoing) => {
    const { url, method, headers } = incoming;
    if (!url.startsWith(`${prefix}/`)) return void outgoing.writeHead(404).end();
    const passed = request(upstream + url.slice(prefix.length), { method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(passed).on("error", () => outgoing.writeHead(502).end("Bad gateway"));
  });
  return { ...server, url: server.url + prefix };
}
