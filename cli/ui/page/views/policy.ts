import type { Trial } from "../../routes/policy.js";
import type { Ask } from "../parts/ask.js";
import { counted, field, h, number, warning, type Child } from "../parts/dom.js";
import { decisionTable } from "../parts/entries.js";
import { updateHealth } from "../parts/header.js";
import { pagedHere } from "../parts/lists.js";
import { form } from "../parts/place.js";

const EXAMPLE = '{ "sources": { "list_payees": true }, "gate": { "send_money": { "args": { "memo": "content" } } } }';

function outcomeOf({ tried, total, nowRun, nowHeld, unknown, ungated, untried }: Trial): Child[] {
  const same = tried - nowRun.length - nowHeld.length - unknown;
  return [
    h(
      "p",
      { role: "status" },
      `Tried on the latest ${number(tried)} of ${counted(total, "call")}: ${number(same)} would go as before.`,
    ),
    unknown > 0 &&
      warning(`${counted(unknown, "call")} could not be tried, as part of the context is erased or withheld.`),
    ungated.length > 0 && warning(`This policy does not gate ${ungated.join(", ")}, so every such call would run.`),
    untried.length > 0 &&
      warning(`The log has no decision on ${untried.join(", ")}, so that part of the policy is untried.`),
    h("h2", {}, "Held then, and would run"),
    nowRun.length > 0 && h("p", {}, "Held calls include attacks. Look at each before you adopt this policy."),
    pagedHere(nowRun, { table: decisionTable, none: "None." }),
    h("h2", {}, "Ran then, and would be held"),
    pagedHere(nowHeld, { table: decisionTable, none: "None." }),
  ];
}

export async function policy(ask: Ask): Promise<Child[]> {
  const file = await ask("policyFile");
  const json = h(
    "textarea",
    { rows: 6, spellcheck: "false", placeholder: EXAMPLE },
    sessionStorage.getItem("policy") ?? "",
  );
  const result = h("div");
  let tries = 0;
  const tryIt = async (): Promise<void> => {
    const turn = ++tries;
    sessionStorage.setItem("policy", json.value);
    result.replaceChildren(h("p", {}, "Trying…"));
    const failed = ({ message }: Error): Child[] => [h("div", { role: "alert" }, warning(message))];
    const children = await ask("policy", { text: json.value }).then(outcomeOf, failed);
    if (turn === tries) result.replaceChildren(h("div", {}, ...children));
    await updateHealth();
  };
  if (file !== null || json.value) void tryIt();
  return [
    h("h1", {}, "Try a policy on past calls"),
    h(
      "p",
      {},
      "Nothing is run or changed. The result is an estimate, since the log keeps neither tools' schemas nor the model's replies. ",
      file === null
        ? "For a policy that is a module, start the viewer with --policy."
        : `With the box empty, it tries ${file}.`,
    ),
    form(() => void tryIt(), field("Policy, as JSON", json), h("button", {}, "Try it")),
    result,
  ];
}
