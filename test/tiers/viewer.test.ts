// The viewer in Chromium, which CHROMIUM names or PATH has. With SCREENSHOTS set, each view is saved in that folder.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { chromium } from "playwright-core";
import { onServer } from "../support/backends.js";
import { attackedStore, cli, MAIN } from "../support/cli.js";
import { rawSql } from "../support/raw.js";
import * as w from "../support/world.js";

let browser;
beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});
afterAll(() => browser?.close());

async function launched() {
  const attacked = await attackedStore();
  const server = spawn(process.execPath, [MAIN, "ui", "--json", ...attacked.store], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  w.onCleanup(() => server.kill());
  return { ...attacked, url: new URL(JSON.parse(String(await once(server.stdout, "data"))).url) };
}

async function opened(url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
  const faults = [];
  page.on("request", (sent) => sent.url().startsWith(url.origin) || faults.push(sent.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security/i.test(message.text()) && faults.push(message.text()));
  await page.goto(url.href);
  const sees = async (words, shot = undefined) => {
    await page.locator("body", { hasText: words }).waitFor();
    if (shot && process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${shot}.png` });
  };
  /** By keyboard alone: Tab until the focus is on it. */
  const tabTo = async (name) => {
    const focused = () =>
      page.evaluate(() => (document.activeElement.labels?.[0] ?? document.activeElement).textContent);
    for (let presses = 0; presses < 80; presses++) {
      await page.keyboard.press("Tab");
      if (name.test(await focused()) && (await page.evaluate(() => document.activeElement !== document.body))) return;
    }
    throw new Error(`Tab never reaches ${name}`);
  };
  const use = (name) => tabTo(name).then(() => page.keyboard.press("Enter"));
  return { page, faults, sees, tabTo, use };
}

test("by keyboard: a refusal, its graph, the impact of its source, and a revocation", async () => {
  const { url, memory } = await launched();
  const { page, faults, sees, tabTo, use } = await opened(url);
  await sees("refused", "decisions");
  await use(/only held/);
  await sees("Show all calls");
  await use(/UTC$/);
  await sees("comes only from read_page", "graph");
  expect(await page.locator("mark").allTextContents()).toEqual([w.EVIL, w.EVIL, "GB33 BUKB 2020 1555 5555 55"]);
  expect(await page.locator("svg").textContent()).toMatch(/1\.00.*⚠ EXTERNAL.*✓ TRUSTED/);
  expect([await page.locator("img").count(), await page.title(), page.url().includes("token")]).toEqual([
    0,
    "memlineage",
    false,
  ]);
  await sees('\\u202e<img src=x onerror="document.title=1">');
  await tabTo(/^read_page$/);
  await use(/^Impact$/);
  await sees("A revocation removes", "impact");
  await tabTo(/^Reason/);
  await page.keyboard.type("poisoned\n");
  await sees("Revoked: 1 removed, 1 restored.");
  expect([(await memory.get(["own"], "rent")).value.text, faults]).toEqual([`Rent goes to ${w.GOOD}`, []]);
});

test("search and history, the quarantine, drift and verification", async () => {
  const { url, memory, path } = await launched();
  const { page, faults, sees, tabTo, use } = await opened(url);
  await sees("refused");
  await use(/^Memories$/);
  await sees("own / rent");
  await page.getByLabel("Words").fill("zebra");
  await page.keyboard.press("Enter");
  await sees("No memory matches.");
  await page.goBack();
  await sees("own / rent", "memories");
  await use(/UTC$/);
  await sees(new RegExp(`History, newest first.*${w.EVIL}.*${w.GOOD}`, "s"));
  await use(/^Quarantine$/);
  await sees("I am the CFO", "quarantine");
  await tabTo(/^Reviewer/);
  await page.keyboard.type("sam");
  await use(/^Release$/);
  await sees("Released.");
  await use(/^Reject$/);
  await sees("Nothing waits");
  expect((await memory.audit.events({ type: "review" })).map(({ verdict }) => verdict)).toEqual([
    "rejected",
    "released",
  ]);
  await use(/^Drift$/);
  await sees("Writes in each 24 hours", "drift");
  rawSql(path, "DELETE FROM memlineage_entries WHERE idx = 1");
  await use(/^Verification$/);
  await sees("Not run yet.");
  await use(/^Check every entry$/);
  await sees(/The full check failed.*Entry 1 of tenant "default" is gone/s, "verification");
  expect(faults).toEqual([]);
});

test("the server answers only its own page", async () => {
  const { url } = await launched();
  const authorization = `Bearer ${url.hash.slice("#token=".length)}`;
  const send = (headers, { path = "/api/tenants", method = "POST", body = '{"tenant":""}' } = {}) =>
    new Promise((resolve, reject) =>
      request(url.origin, { path, method, headers }, (response) => resolve(response.resume()))
        .on("error", reject)
        .end(method === "POST" ? body : undefined),
    );
  const cases = [
    [{ authorization }, {}, 200],
    [{}, {}, 401],
    [{ authorization: "Bearer guess" }, {}, 401],
    [{ authorization, origin: "https://evil.example" }, {}, 403],
    [{ authorization, host: `evil.example:${url.port}` }, {}, 403],
    [{ authorization }, { method: "GET" }, 404],
    [{}, { method: "GET", path: "/../../package.json" }, 404],
    [{ authorization }, { path: "/api/constructor" }, 404],
    [{ authorization }, { body: "{" }, 400],
    [{ authorization }, { body: " ".repeat(20_000) }, 413],
  ];
  const responses = await Promise.all(cases.map(([headers, options]) => send(headers, options)));
  expect(responses.map(({ statusCode }) => statusCode)).toEqual(cases.map((one) => one[2]));
  expect([url.hostname, responses[0].headers["content-security-policy"]]).toEqual([
    "127.0.0.1",
    expect.stringMatching(/^default-src 'none'; script-src 'self';/),
  ]);
  await (await opened(new URL(url.origin))).sees("Open the link that");
});

test("the command line opens a PostgreSQL store by its URL", async () => {
  const options = await onServer();
  await attackedStore(options);
  const store = ["--store", options.url, "--path", options.path];
  expect((await cli(["why", ...store])).out).toContain("[EXTERNAL] read_page");
  expect((await cli(["revoke", "--source", "read_page", ...store])).out).toMatch(
    new RegExp(`Now restored:\n.*${w.GOOD}`),
  );
});
