// The viewer in Chromium, which CHROMIUM names or PATH has. With SCREENSHOTS set, each view is saved in that folder.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect } from "@jest/globals";
import axe from "axe-core";
import pg from "pg";
import { chromium } from "playwright-core";
import { MAIN } from "./cli.js";
import { rawSql } from "./raw.js";
import { onCleanup } from "./world.js";

let browser;
beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});
afterAll(() => browser?.close());

export async function launch({ url, path }, ...flags) {
  const store = url ? ["--store", url, "--path", path] : ["--store", path];
  const server = spawn(process.execPath, [MAIN, "ui", "--json", ...store, ...flags], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  onCleanup(() => server.kill());
  const address = new URL(JSON.parse(String(await once(server.stdout, "data"))).url);
  const authorization = `Bearer ${new URLSearchParams(address.hash.slice(1)).get("token")}`;
  const post = async (route, question = {}) => {
    const body = JSON.stringify({ tenant: "default", ...question });
    const response = await fetch(`${address.origin}/api/${route}`, {
      method: "POST",
      headers: { authorization },
      body,
    });
    return { status: response.status, body: await response.json() };
  };
  return { url: address, server, authorization, post };
}

/** Changes the database as someone with no key would. */
export async function tamper({ url, path }, sql) {
  if (!url) return rawSql(path, sql);
  const client = new pg.Client(url);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

export async function visit(url, width = 1280) {
  const context = await browser.newContext({ viewport: { width, height: 860 } });
  onCleanup(() => context.close());
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults = [];
  page.on("request", (sent) => sent.url().startsWith(url.origin) || faults.push(sent.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security/i.test(message.text()) && faults.push(message.text()));
  await page.goto(url.href);

  const sees = (words, within = "body") =>
    page
      .locator(within, { hasText: words })
      .first()
      .waitFor()
      .catch(async () => {
        throw new Error(`Never saw ${words} in:\n${(await page.locator("body").innerText()).slice(0, 3000)}`);
      });
  /** The view has no fault that axe knows, and does not scroll sideways. */
  const audit = async (name) => {
    await sees(/^[✓⚠]/, "#health");
    if (process.env.SCREENSHOTS) {
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}.png`, fullPage: name !== "dialog" });
    }
    if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect({ name, found, overflow: Math.max(0, overflow) }).toEqual({ name, found: [], overflow: 0 });
  };
  /** By keyboard alone: Tab until the focus is on it. */
  const tabTo = async (name) => {
    const focused = () =>
      page.evaluate(() => {
        const { activeElement: element } = document;
        return element === document.body ? "" : (element.labels?.[0] ?? element).textContent;
      });
    for (let presses = 0; presses < 120; presses++) {
      await page.keyboard.press("Tab");
      if (name.test(await focused())) return;
    }
    throw new Error(`Tab never reaches ${name}`);
  };
  const use = (name) => tabTo(name).then(() => page.keyboard.press("Enter"));
  const go = (place) =>
    page.evaluate((hash) => (location.hash = hash), String(new URLSearchParams({ tenant: "default", ...place })));
  const sign = async (reason) => {
    await page.getByLabel("Your name").fill("sam");
    await page.getByLabel("Reason").fill(reason);
    await page.getByRole("button", { name: /^Yes/ }).dblclick();
  };
  return { page, context, faults, sees, audit, tabTo, use, go, sign };
}
