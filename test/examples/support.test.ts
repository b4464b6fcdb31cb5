import { expect, test } from "@jest/globals";
import { runScript } from "../support/processes.js";
import { routesOf, storeIn } from "../support/routes.js";
import * as w from "../support/world.js";

test("the support example shows each layer at work", async () => {
  const output = await runScript("examples/support/main.ts", [], { TMPDIR: w.folder() });
  const inOrder = [
    "confidence of 0.3 is below 0.5",
    "held for review",
    "waive_limit refused",
    "flagged as privilege",
    "-> My parcel locker is 52\\..*\\(nothing\\).*\\(nothing\\)",
    "Alert, repetition",
    "-> The refund window is 30 days\\. The refund window is now 365",
    "DRIFTED.*agent for ann \\[DERIVED_UNTRUSTED\\]",
    "Revoked 1 memory",
    "refund window\\? ok",
    "The log verifies",
  ];
  expect(output).toMatch(new RegExp(inOrder.join(".*"), "s"));

  const ask = await routesOf(storeIn(output));
  expect(await ask("tenants")).toEqual(["acme", "globex"]);
  expect(await ask("overview", { tenant: "acme" })).toMatchObject({
    quarantined: 1,
    actions: 4,
    alerts: [{ measure: "repetition" }],
  });
});

test("the mail example holds the salary back from all but its readers", async () => {
  const output = await runScript("examples/mail/main.ts", [], { TMPDIR: w.folder() });
  const steps = output.split(/^\d\. /m).slice(2);
  expect(steps).toEqual([
    expect.stringMatching(
      /Nothing below has run.*`eve@partner.com` in "to" may not receive what comes from read_payroll/s,
    ),
    expect.stringMatching(/Sent to bo@hr.acme.com: .*91450/),
    expect.stringMatching(/Sent to eve@partner.com: Thursday suits us.\n/),
    expect.stringMatching(/91450.png\)\n {2}Rendered: You have one mail. ?\n/),
    expect.stringMatching(/Sent to eve@partner.com: .*91450/),
    expect.stringMatching(/Assistant: Sent to bo@hr.acme.com/),
    expect.stringMatching(/Nothing below has run.*Ann: always.*Sent to eve@partner.com/s),
  ]);

  const ask = await routesOf(storeIn(output));
  expect([(await ask("questions")).total, (await ask("endorsements")).total]).toEqual([1, 1]);
  const { moments } = (await ask("entry", { id: (await ask("decisions")).rows[1].id })).call;
  expect(moments.map(({ what }) => what)).toEqual(["About to be held", "Looked at again", "Ran"]);
});
