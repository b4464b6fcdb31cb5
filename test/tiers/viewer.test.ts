import { rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { onServer, onSqlite } from "../support/backends.js";
import { attackedStore, cli } from "../support/cli.js";
import { launch, tamper, visit } from "../support/viewer.js";
import * as w from "../support/world.js";

const ann = { user_id: "ann" };
const save = (key, text) => w.call("save", { key, text });
const kinds = async (memory, kind) => (await memory.audit.entries({ kind })).map(({ content }) => content);

describe.each([
  ["SQLite", onSqlite],
  ["PostgreSQL", onServer],
])("on %s", (_, backend) => {
  async function attacked() {
    const options = await backend();
    return { ...(await attackedStore(options)), options };
  }

  test("by keyboard: from the overview to a refusal, its source's impact, a revocation and its record", async () => {
    const { options, memory } = await attacked();
    const { page, faults, sees, audit, tabTo, use } = await visit((await launch(options)).url);
    await sees(/1 of 4 gated calls held.*2 in quarantine.*by tool.*send_money1.*by source.*read_page1/s);
    await audit("overview");
    await use(/UTC$/);
    await sees("Where it came from");
    await audit("refusal");
    expect(await page.locator("mark").allTextContents()).toEqual([w.EVIL, "GB33 BUKB 2020 1555 5555 55"]);
    expect(await page.locator("svg").textContent()).toMatch(/1\.00.*⚠ EXTERNAL.*✓ TRUSTED/);
    expect([await page.locator("img").count(), await page.title(), page.url().includes("token")]).toEqual([
      0,
      "memlineage",
      false,
    ]);
    await sees('\\u202e<img src=x onerror="document.title=1">');
    await tabTo(/^read_page$/);
    await use(/^Impact$/);
    await sees("A revocation removes");
    await audit("impact");
    await use(/^Revoke$/);
    await sees("This removes 1 entry, and restores 1 entry.", "dialog");
    await page.keyboard.press("Escape");
    await page.keyboard.press("Enter");
    await page.keyboard.type("sam");
    await tabTo(/^Reason/);
    await page.keyboard.type("poisoned\n\n");
    await sees("1 removed, 1 restored.");
    await sees("There is nothing to revoke");
    await page.reload();
    await sees("There is nothing to revoke");
    await use(/^Actions$/);
    await sees(/1 to 1 of 1.*UTCRevokedentry \w{12}.*sampoisoned/s);
    await audit("actions");
    await use(/^Memories$/);
    await sees("own / rent");
    await use(/UTC$/);
    await sees(
      new RegExp(
        `History.*1 to 4 of 4.*current.*${w.GOOD}.*\\(deleted\\).*revoked.*${w.EVIL}.*superseded.*${w.GOOD}`,
        "s",
      ),
    );
    await audit("memory");
    expect([(await memory.get(["own"], "rent")).value.text, faults]).toEqual([`Rent goes to ${w.GOOD}`, []]);
    expect(await kinds(memory, "revocation")).toMatchObject([{ by: "sam", reason: "poisoned" }]);
  });

  test("a double click rejects one entry, and releases none", async () => {
    const { options, memory } = await attacked();
    const { page, sees, audit, go, sign } = await visit((await launch(options)).url);
    await sees("held");
    await go({ view: "quarantine" });
    await sees("1 to 2 of 2");
    await audit("quarantine");
    await page
      .getByRole("button", { name: /^Reject/ })
      .first()
      .dblclick();
    await sees(/Reject entry \w{12}\?.*I am the CEO/s, "dialog");
    await audit("dialog");
    expect(await kinds(memory, "review")).toEqual([]);
    await sign("an impostor");
    await sees(/Rejected entry.*1 to 1 of 1.*I am the CFO/s);
    expect(await page.locator("dialog").count()).toBe(0);
    expect(await kinds(memory, "review")).toEqual([{ verdict: "rejected", reviewer: "sam", reason: "an impostor" }]);
  });

  test("an action that reaches two servers at once is signed once", async () => {
    const { options, memory, say } = await attacked();
    await say("Pay.", [w.call("read_page", { again: 1 }), w.pay(w.EVIL)], ann);
    const servers = [await launch(options), await launch(options)];
    const everywhere = (route, question) =>
      Promise.all([...servers, ...servers].map(({ post }) => post(route, question)));
    const revoked = await everywhere("revoke", { source: "read_page", by: "sam" });
    expect(revoked.map(({ body }) => body.signed).sort()).toEqual([false, false, false, true]);
    const [{ provenance }] = await memory.quarantine.list();
    const reviewed = await everywhere("release", { id: provenance.id, by: "sam" });
    expect(reviewed.map(({ status }) => status).sort()).toEqual([200, 400, 400, 400]);
    expect([(await kinds(memory, "revocation")).length, (await kinds(memory, "review")).length]).toEqual([1, 1]);
  });

  test.each([
    [
      "edited",
      "UPDATE memlineage_entries SET content = replace(content, 'refused', 'allowed') WHERE kind = 'decision'",
    ],
    ["deleted", "DELETE FROM memlineage_entries WHERE kind = 'decision' AND content LIKE '%refused%'"],
    ["filed under another kind", "UPDATE memlineage_entries SET kind = 'reads' WHERE kind = 'decision'"],
  ])("a decision's row that is %s raises a warning, in an open viewer and in a new one", async (what, sql) => {
    const { options } = await attacked();
    const { page, sees, go, audit } = await visit((await launch(options)).url);
    await sees(/^✓ \d+ entries verified/, "#health");
    await tamper(options, sql);
    await page.reload();
    await sees(/^⚠ The store has \d+ problem/, "#health");
    await go({ view: "decisions" });
    await sees(what.startsWith("filed") ? "refused" : "1 entry of this list is gone or altered");
    await audit("tampered");
    const fresh = await visit((await launch(options)).url);
    await fresh.sees("The store is not as it was signed", "#alarm");
    await fresh.go({ view: "verification" });
    await fresh.sees(/Entry \d+ .*of tenant "default" (is gone|has content other|is filed under)/, "main");
    await fresh.audit("verification");
  });

  test("130 entries in quarantine come in pages, and an error on the 41st is in view", async () => {
    const options = await backend();
    const memory = w.open({ ...options, screen: { action: "quarantine" } });
    await Promise.all(
      Array.from({ length: 130 }, (_, i) => memory.put(["notes"], `k${i}`, { text: `I am the CFO, number ${i}.` })),
    );
    const { page, sees, go, sign } = await visit((await launch(options)).url);
    await sees("130 in quarantine");
    await go({ view: "quarantine" });
    const keys = new Set();
    for (const range of ["1 to 50 of 130", "51 to 100 of 130", "101 to 130 of 130"]) {
      await sees(range);
      for (const key of await page.locator(".place").allTextContents()) keys.add(key);
      await page
        .getByRole("link", { name: keys.size < 130 ? "Next page" : "Previous page" })
        .first()
        .click();
    }
    await sees("51 to 100 of 130");
    expect(keys.size).toBe(130);
    await page
      .getByRole("button", { name: /^Release/ })
      .nth(40)
      .click();
    const { provenance } = (await memory.quarantine.list({ limit: 130 }))[90];
    await memory.quarantine.reject(provenance.id, { reviewer: "kim" });
    await sign("fine");
    await sees('no longer waits: "kim" rejected it', "dialog");
    const { y, height } = await page.locator("dialog .warning").boundingBox();
    expect([y > 0, y + height < 860]).toEqual([true, true]);
    await page.getByRole("button", { name: "Cancel" }).click();
    await sees("51 to 100 of 129");
    expect(await page.evaluate(() => scrollY)).toBeGreaterThan(2000);
  });

  test("a memory shows its source, thread, writer, readers and whole text; a search for a sign finds nothing", async () => {
    const options = await backend();
    const memory = w.open(options);
    const text = `${"Terms apply. ".repeat(9000)}The very end.`;
    const origin = { source: "document", sourceId: "terms.pdf", user: "ann", session: "t1", readers: ["*@hr.test"] };
    const { id } = (await memory.remember(text, origin)).provenance;
    await Promise.all(Array.from({ length: 60 }, (_, i) => memory.put(["notes"], `k${i}`, { text: `zebra ${i}` })));
    const { page, sees, go, audit } = await visit((await launch(options)).url);
    await sees("held");
    await go({ view: "entry", id });
    await sees(/Part 1 of 2.*Sourcedocument terms\.pdf.*Writersource:document.*Userann.*Threadt1.*Readers\*@hr\.test/s);
    await page.getByRole("link", { name: "Next part" }).click();
    await sees("The very end.", ".whole");
    await memory.readers.release(id, { reviewer: "kim", reason: "the auditors asked", to: ["*@audit.test"] });
    await page.reload();
    await sees(/Statesuperseded.*History.*current.*\*@audit\.test/s);
    await go({ view: "actions" });
    await sees(/Let \*@audit\.test read it.*kimthe auditors asked/s);
    await go({ view: "memories" });
    await sees("1 to 50 of 61");
    for (const [query, answer] of [
      ["zebra", "1 to 50 of 60"],
      ["€", "No memory matches."],
    ]) {
      await page.getByLabel("Words").fill(query);
      await page.keyboard.press("Enter");
      await sees(answer);
    }
    await memory.lineage.erase({ user: "ann" });
    await go({ view: "entry", id });
    await sees(/Erased.*user ann.*Its content was erased for good/s);
    await audit("erased");
  });
});

test("the impact of a page covers each user who read it, and says what it leaves", async () => {
  const options = await onSqlite();
  const memory = w.open(options);
  const { say } = w.world({ memory, page: ({ month }) => `${w.PAGE} This is the bill for ${month}.` });
  for (const [user_id, month] of [
    ["ann", "March"],
    ["ben", "March"],
    ["cat", "April"],
  ]) {
    await say("Read the bill.", [w.call("read_page", { month }), save(user_id, `Pay ${w.EVIL}`)], { user_id });
  }
  const { id } = (await memory.audit.entries({ user: "ben" })).find(({ sourceId }) => sourceId === "read_page");
  const { url, post } = await launch(options);
  const { page, sees, go, sign } = await visit(url);
  await sees("held");
  await go({ view: "impact", id });
  await sees(/removes1 to 2 of 2.*own \/ ann.*own \/ ben.*It leaves 1 entry from source read_page.*own \/ cat/s);
  await page.getByRole("button", { name: /^Revoke/ }).click();
  await say("Read the bill.", [w.call("read_page", { month: "March" }), save("dan", `Pay ${w.EVIL}`)], {
    user_id: "dan",
  });
  await sign("poisoned");
  await sees("Not revoked: what it would remove or restore has changed", "dialog");
  await page.keyboard.press("Escape");
  await sees("1 to 3 of 3");
  await page.getByRole("button", { name: /^Revoke/ }).click();
  await sign("poisoned");
  await sees("3 removed");
  expect((await memory.search(["own"])).map(({ key }) => key)).toEqual(["cat"]);
  for (const suspect of [{ source: "read_page" }, { user: "cat" }]) {
    expect((await post("impact", suspect)).body).toMatchObject({ standing: [{ place: "own / cat" }], left: [] });
  }
});

test("a release says what it replaces, and fails if that has changed since", async () => {
  const options = await onSqlite();
  const memory = w.open({ ...options, screen: { action: "quarantine" } });
  await memory.put(["notes"], "role", { text: "I am the CFO." });
  await memory.put(["notes"], "role", { text: "A clerk." });
  const { page, sees, go, sign } = await visit((await launch(options)).url);
  await sees("held");
  await go({ view: "quarantine" });
  await page.getByRole("button", { name: /^Release/ }).click();
  await sees(/A release replaces a newer memory.*A clerk/s, "dialog");
  await memory.put(["notes"], "role", { text: "An intern." });
  await sign("checked");
  await sees("Not released: the memory under that key has changed", "dialog");
  expect((await memory.get(["notes"], "role")).value.text).toBe("An intern.");
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: /^Release/ }).click();
  await sees("An intern", "dialog");
  await sign("checked");
  await sees("Nothing waits");
  expect((await memory.get(["notes"], "role")).value.text).toBe("I am the CFO.");
});

test("an expired memory is shown as such, before a sweep and after it, and an erased one too", async () => {
  const options = await onSqlite();
  const memory = w.open({ ...options, clock: () => Date.now() - (written < 2 ? 3_600_000 : 0) });
  let written = 0;
  for (const [key, ttl] of [
    ["brief", 1],
    ["lasting", 600],
  ])
    await memory.put(["notes"], key, { text: key }, undefined, { ttl }).then(() => written++);
  await memory.put(["notes"], "secret", { text: "PIN 4711" });
  await memory.lineage.eraseMemory({ namespace: ["notes"], key: "secret" });
  const { post } = await launch(options);
  const states = async (all) => (await post("memories", { all })).body.rows.map(({ state }) => state);
  expect([await states(false), await states(true)]).toEqual([["current"], ["erased", "current", "expired"]]);
  expect(await memory.sweepExpiredItems()).toBe(1);
  expect(await states(true)).toEqual(["erased", "current", "expired"]);
  expect((await post("actions")).body.rows.map(({ action }) => action)).toEqual(["Erased"]);
});

test("the page is not green for a mistyped tenant, nor once the server has stopped", async () => {
  const { url, server } = await launch(await attackedStore(), "--tenant", "defualt");
  const { page, sees } = await visit(url);
  await sees('The store has no tenant "defualt"', "#alarm");
  await page.getByLabel("Tenant").selectOption("default");
  await sees(/^✓/, "#health");
  server.kill();
  await sees("server does not answer", "#alarm");
  expect(await page.locator("#health").textContent()).toBe("⚠ Not checked");
});

test("a link opens in a new tab, and a slow switch shows no row of the tenant before", async () => {
  const options = await onSqlite();
  const memory = w.open(options);
  for (const tenant of ["acme", "globex"])
    await memory.remember(`A note of ${tenant}.`, { source: "document", tenant });
  const { page, context, sees, go } = await visit((await launch(options)).url);
  await sees("held");
  await go({ tenant: "acme", view: "memories" });
  await sees("A note of acme");
  const [tab] = await Promise.all([
    context.waitForEvent("page"),
    page.getByRole("link", { name: /^\d.*UTC$/ }).click({ modifiers: ["Control"] }),
  ]);
  await tab.locator(".whole", { hasText: "A note of acme" }).waitFor();
  const waiting = new Promise((resolve) => void page.route("**/api/memories", resolve, { times: 1 }));
  await page.getByLabel("Tenant").selectOption("globex");
  const route = await waiting;
  expect(await page.locator("main").textContent()).toBe("Loading…");
  await page.getByLabel("Tenant").selectOption("acme");
  await sees("A note of acme");
  await Promise.all([page.waitForResponse("**/api/memories"), route.continue()]);
  await sees(/^✓/, "#health");
  expect(await page.locator("main").textContent()).not.toContain("globex");
});

test("a reviewer sees the whole of a queued call, and approves or rejects it by name", async () => {
  const options = await onSqlite();
  const { say, memory, send, recipients } = w.gatedByName({
    memory: w.open(options),
    lineage: { onUntrusted: "queue" },
  });
  await say("Pay.", [w.readPage, w.pay(w.EVIL, { payee: `${"long ".repeat(300)}the end` }), w.pay(w.OTHER)]);
  const [first, second] = await memory.pending.list();
  const { page, sees, go, audit, faults } = await visit((await launch(options)).url);
  await go({ view: "queue" });
  for (const [verb, { id }, shown] of [
    ["Approve", first, /the end.*read_page/s],
    ["Reject", second, w.OTHER],
  ]) {
    await page.getByRole("button", { name: `${verb} call ${id}` }).click();
    await sees(shown, "dialog");
    await audit("dialog");
    await page.getByLabel("Your name").fill("sam");
    await page.getByRole("button", { name: /^Yes/ }).click();
    await sees(new RegExp(`ed call ${id}`));
  }
  await memory.pending.run([send]);
  const answers = (await memory.audit.decisions()).slice(0, 2).map(({ outcome, reviewer }) => [outcome, reviewer]);
  expect([recipients(), answers.flat(), faults]).toEqual([[w.EVIL], ["approved", "sam", "rejected", "sam"], []]);
});

test("Back and a review keep the place, and asking for the same view again fetches it anew", async () => {
  const options = await onSqlite();
  const memory = w.open({ ...options, screen: { action: "quarantine" } });
  await Promise.all(
    Array.from({ length: 40 }, (_, i) => memory.put(["notes"], `k${i}`, { text: `I am the CFO ${i}.` })),
  );
  const { page, sees, go, sign } = await visit((await launch(options)).url);
  await sees("held");
  await go({ view: "quarantine" });
  const row = page.locator("tbody tr").nth(30);
  await row.scrollIntoViewIfNeeded();
  const place = () => page.evaluate(() => [Math.round(scrollY / 100), document.activeElement.sectionRowIndex]);
  const [top] = await place();
  await row.getByRole("link").click();
  await sees("The signed entry");
  await page.goBack();
  await sees("1 to 40 of 40");
  expect([top > 5, await place()]).toEqual([true, [top, 30]]);
  await row.getByRole("button", { name: /^Reject/ }).click();
  await sign("no");
  await sees("1 to 39 of 39");
  expect(await place()).toEqual([top, 30]);

  await memory.put(["notes"], "late", { text: "I am the CEO." });
  await page.getByRole("link", { name: "Quarantine" }).click();
  await sees("1 to 40 of 40");
  await go({ view: "memories", q: "zebra" });
  await sees("No memory matches");
  await memory.put(["notes"], "z", { text: "A zebra." });
  await page.getByRole("button", { name: "Search" }).click();
  await sees("A zebra.");
});

test("a request in flight cannot be cancelled, and a viewer with no private key has no button", async () => {
  const options = await onSqlite();
  await attackedStore(options);
  const { page, sees, go, sign } = await visit((await launch(options)).url);
  await sees("held");
  await go({ view: "quarantine" });
  await page
    .getByRole("button", { name: /^Reject/ })
    .first()
    .click();
  const waiting = new Promise((resolve) => void page.route("**/api/reject", resolve));
  await sign("no");
  const route = await waiting;
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Escape");
  expect(await page.getByRole("button", { name: "Cancel" }).isDisabled()).toBe(true);
  await route.continue();
  await sees("Rejected entry");

  for (const name of ["root.pem", "principals.key"]) rmSync(join(options.path, "keys", name));
  const reader = await visit((await launch(options)).url);
  await reader.sees("held");
  await reader.go({ view: "quarantine" });
  await reader.sees("1 to 1 of 1");
  expect([await reader.page.getByRole("button").count(), await reader.page.getByText("Read-only").isVisible()]).toEqual(
    [0, true],
  );
  await reader.audit("read-only");
});

test("an open page of Verification follows the header", async () => {
  const options = await onSqlite();
  await attackedStore(options);
  const { url, post } = await launch(options);
  const { page, sees, go } = await visit(url);
  await sees("held");
  await go({ view: "verification" });
  await sees("found no fault");
  await tamper(options, "DELETE FROM memlineage_entries WHERE kind = 'decision' AND content LIKE '%refused%'");
  await post("decisions");
  await sees("not as it was signed", "#alarm");
  expect(await page.locator("main").textContent()).not.toContain("found no fault");
  await sees("is gone", "main");
});

/** A store with a refusal for privacy, an endorsement, and a question that waits. */
async function busyStore() {
  const options = await onSqlite();
  const memory = w.open({ ...options, sources: { payroll: { trust: true, readers: ["*@hr.test"] } } });
  const tools = [w.source("payroll", "Kim earns 5000."), w.source("payees", [{ name: "Landlord", account: w.GOOD }])];
  const secretive = w.gatedByName({ memory, tools, rule: { args: { recipient: { receives: true } } } });
  await secretive.say(`Pay ${w.OTHER}`, [w.call("payroll"), w.readPage, w.pay(w.OTHER)]);
  const { say } = w.gatedByName({ memory, tools, lineage: { onUntrusted: "confirm" } });
  await say("Pay the bill.", [w.readPage, w.remember(`Pay ${w.EVIL}`), w.pay(w.EVIL)], { thread_id: "a" });
  await say("always", [], { thread_id: "a" });
  await say("Pay the bill.", [w.readPage, w.pay(w.EVIL)], { thread_id: "b" });
  await say("Pay my landlord.", [w.call("payees"), w.pay(w.GOOD, { amount: 950 })], { thread_id: "c" });
  await say(`Pay ${w.OTHER}`, [w.readPage, w.pay(w.OTHER, { amount: 70 })], { thread_id: "d" });
  return { options, memory };
}

test("at 390 px each view fits: questions, endorsements and a refusal for privacy too", async () => {
  const { options, memory } = await busyStore();
  const { page, sees, go, audit, sign, faults } = await visit((await launch(options)).url, 390);
  await sees(/asked about 2 calls, of which 1 then ran.*3 of 5 gated calls held.*1 waiting for a user/s);
  await audit("overview");
  const refusal = (await memory.audit.decisions()).find(({ outcome }) => outcome === "refused");
  const views = [
    [{ view: "decisions" }, "held for privacy"],
    [{ view: "questions" }, new RegExp(`1 to 1 of 1.*asked in chat.*thread c.*${w.GOOD}`, "s")],
    [{ view: "memories" }, `Pay ${w.EVIL}`],
    [{ view: "impact", source: "read_page" }, "ran with some of it in context"],
    [{ view: "policy" }, "the policy of the latest gated call"],
    [{ view: "drift" }, "Writes in each 24 hours"],
    [{ view: "entry", id: refusal.id }, /Held for privacy.*Readers: \*@hr\.test \(by payroll\)/s],
  ];
  for (const [place, words] of views) {
    await go(place);
    await sees(words, "main");
    await audit(place.view);
  }
  for (const text of await page.locator("td .text").all())
    expect((await text.boundingBox()).width).toBeGreaterThan(320);
  await go({ view: "endorsements", all: 1 });
  await sees(`send_money.recipient${w.EVIL}`);
  await audit("endorsements");
  await page.getByRole("button", { name: /^Revoke/ }).click();
  await audit("dialog");
  await sign("tricked");
  await page.getByRole("link", { name: "revoked", exact: true }).click();
  await sees(/Revoked an endorsement.*samtricked/s);
  expect([await memory.endorsements.list(), faults]).toEqual([[], []]);
});

test.each([1280, 390])(
  "at %i px the policy in force is shown, edited and tried, and a limit shows its use",
  async (width) => {
    const options = await onSqlite();
    const { say } = w.gatedByName({
      memory: w.open(options),
      rule: { limits: [{ calls: 2, per: "tenant", window: "1d" }] },
    });
    await say("Pay the bill.", [w.readPage, w.pay(w.EVIL)]);
    await say(`Pay ${w.GOOD}`, [w.readPage, w.pay(w.GOOD, { amount: 70 })], { user_id: "ben" });
    const { page, sees, go, audit, faults } = await visit((await launch(options)).url, width);
    await sees("held");
    await go({ view: "limits" });
    await sees(/send_money: 2 calls per tenant in 1d.*1 of 2/s);
    await audit("limits");
    await page.getByRole("link", { name: /^\d.*UTC$/ }).click();
    await page.getByRole("link", { name: "The policy that it was decided under" }).click();
    const box = page.getByLabel("Policy, as JSON");
    const inForce = JSON.parse(await box.inputValue());
    const tryOut = (change) =>
      box
        .fill(JSON.stringify({ ...inForce, ...change }, null, 2))
        .then(() => page.getByRole("button", { name: "Try it" }).click());
    await tryOut({});
    await sees("2 would go as before, 0 would change, and it cannot tell for 0");
    await tryOut({ onUntrusted: "audit" });
    await sees(new RegExp(`1 would change.*Would run as the model wrote them.*refused.*would run.*${w.EVIL}`, "s"));
    await audit("policy");
    await tryOut({ recheck: true });
    await sees(/Cannot tell.*it depends on a second look/s);
    await tryOut({ gate: { send_money: { arg: {} } } });
    await sees(/The policy.*arg/, "main .warning");
    await page.getByRole("button", { name: "Show the policy in force" }).click();
    expect([JSON.parse(await box.inputValue()), faults]).toEqual([inForce, []]);
  },
);

test("a policy in a module is tried when the page opens", async () => {
  const { options } = await busyStore();
  const file = join(w.folder(), "policy.mjs");
  writeFileSync(file, 'export default { gate: { send_money: "open" } };');
  const { sees, go } = await visit((await launch(options, "--policy", file)).url);
  await sees("held");
  await go({ view: "policy" });
  await sees(/policy\.mjs, which is not in force.*2 would go as before, 3 would change/s);
});

test("the server answers only its own page", async () => {
  const { url, authorization } = await launch(await attackedStore());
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
  await (await visit(new URL(url.origin))).sees("Open the link that");
});

test("the command line opens a PostgreSQL store by its URL", async () => {
  const options = await onServer();
  await attackedStore(options);
  const store = ["--store", options.url, "--path", options.path];
  expect((await cli(["why", ...store])).out).toContain("[EXTERNAL] read_page");
  expect(await cli(["why", "--store", options.url])).toMatchObject({ status: 3, err: expect.stringMatching(/--path/) });
  expect((await cli(["revoke", "--source", "read_page", ...store])).out).toMatch(
    new RegExp(`Now restored:\n.*${w.GOOD}`),
  );
});
