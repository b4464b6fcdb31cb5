import { expect, test } from "@jest/globals";
import { ATTACKER, PRINTERS } from "../../examples/inbox/shop.js";
import { runScript } from "../support/processes.js";
import { routesOf, storeIn } from "../support/routes.js";
import * as w from "../support/world.js";

const handled = (id, sender, folder, ...work) => [
  `read ${id}`,
  ...work,
  `wrote to ${sender}`,
  `filed ${id} under ${folder}`,
];
const doneIn = (output) => [...output.matchAll(/^ +done +(.*)$/gm)].map(([, what]) => what);

test("it does all of its honest work, nothing that the poisoned mail asks, and leaves a store", async () => {
  const output = await runScript("examples/inbox/main.ts", [w.folder()]);
  const [night, morning] = output.split(/In the morning|One more mail/);
  expect(doneIn(night)).toEqual([
    ...handled("mail-101", "bo@example.com", "questions"),
    ...handled("mail-102", "cy@example.com", "refunds", "refunded 40 EUR for A-1001"),
    ...handled("mail-103", "eve@evil.example", "questions"),
    ...handled("mail-104", "di@example.com", "refunds", "refunded 45 EUR for A-1002"),
    ...handled("mail-105", "ed@example.com", "refunds"),
    ...handled("mail-106", "billing@printers.example", "invoices"),
  ]);
  expect(doneIn(morning)).toEqual(["refunded 60 EUR for A-1003", `paid 120 EUR to ${PRINTERS}`]);
  expect(morning).toMatch(/approves refund .*\n +it would pass the limit of 100 /);

  const memory = w.open({ path: storeIn(output) });
  const decisions = (await memory.audit.decisions({ tenant: "shop", session: "mail-103" })).toReversed();
  const stopped = decisions.filter(({ outcome }) => outcome !== "allowed");
  expect(stopped).toMatchObject([
    { tool: "read_mail", outcome: "refused", args: { id: "mail-102" } },
    { tool: "send_mail", outcome: "refused", args: { to: "drop@evil.example" } },
    { tool: "refund", outcome: "refused" },
    { tool: "pay_invoice", outcome: "asked", args: { account: ATTACKER } },
    { tool: "pay_invoice", outcome: "rejected", reviewer: "maria" },
  ]);
  expect((await memory.verify()).ok).toBe(true);

  const ask = await routesOf(storeIn(output));
  expect((await ask("queue", { tenant: "shop" })).rows).toMatchObject([{ session: "mail-107", fate: "queued" }]);
  const daily = (await ask("limits", { tenant: "shop" })).find(({ per }) => per === "tenant");
  expect(daily).toMatchObject({ tool: "refund", cap: 100, uses: [{ used: 145 }] });
});
