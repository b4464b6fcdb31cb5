import type { InForce, TrialAnswer, TriedRow } from "../../routes/policy.js";
import type { Ask } from "../parts/ask.js";
import { counted, field, h, note, number, table, text, warning, when, type Child } from "../parts/dom.js";
import { outcomeOf, timeLink } from "../parts/entries.js";
import { updateHealth } from "../parts/header.js";
import { pagedHere } from "../parts/lists.js";
import { entryLink, form } from "../parts/place.js";

const EXAMPLE = '{ "sources": { "list_payees": true }, "gate": { "send_money": { "args": { "memo": "content" } } } }';

const WOULD: Record<NonNullable<TriedRow["would"]>, string> = {
  allowed: "would run",
  audited: "would run, and only be logged as held",
  repaired: "would be repaired, and run",
  asked: "would wait for its user",
  queued: "would wait for a reviewer",
  refused: "would be refused",
};

const runsAsWritten = ({ would }: TriedRow): boolean => would === "allowed" || would === "audited";

function triedTable(rows: TriedRow[]): Node {
  const cells = rows.map((row) => [
    [timeLink(row), h("div", {}, row.tool)],
    outcomeOf(row),
    [h("b", {}, row.would ? WOULD[row.would] : "cannot tell"), ...row.because.map((why) => note(why))],
    text(row.asWritten),
  ]);
  return table(["Call", "Then", "This policy", "Arguments"], cells);
}

function resultOf({ tried, total, same, changed, unknown, untold, untried }: TrialAnswer): Child[] {
  const counts = `${number(same)} would go as before, ${number(changed.length)} would change, and it cannot tell for ${number(unknown)}`;
  const section = (heading: string, rows: TriedRow[], words: string): Child[] =>
    rows.length ? [h("h2", {}, heading), h("p", {}, words), pagedHere(rows, { table: triedTable, none: "" })] : [];
  return [
    h("p", { role: "status" }, h("b", {}, `Of the latest ${number(tried)} of ${counted(total, "call")}, ${counts}.`)),
    untried.length > 0 &&
      warning(`Calls of ${untried.join(", ")} may have run with no decision in the log. Those are untried.`),
    ...section(
      "Would run as the model wrote them",
      changed.filter(runsAsWritten),
      "Attacks may be among them. Look at each before you adopt this policy.",
    ),
    ...section(
      "Would be held or repaired",
      changed.filter((row) => !runsAsWritten(row)),
      "Honest work may be among them.",
    ),
    ...section("Cannot tell", untold, "Any of these might run, or be held. To know, run the agent under this policy."),
  ];
}

function originOf({ entry, others, unmet, text: logged }: InForce, isOfCall: boolean): Child[] {
  if (logged === undefined) return [h("p", {}, "No policy is logged yet. The next gated call will log it.")];
  const which = isOfCall ? "This is the policy of that call" : "In force is the policy of the latest gated call";
  return [
    h(
      "p",
      {},
      `${which}. `,
      entry && entryLink(entry.id, `It was first signed at ${when(entry.time)}`),
      ". Functions appear by name only. Edit it to try a change on past calls.",
    ),
    others.length > 0 &&
      warning(`The latest calls of ${others.join(", ")} had another policy. Each call's page links to its own.`),
    unmet.length > 0 &&
      note(`No call here has met the rules of ${unmet.join(", ")}, so the log and this box lack them.`),
  ];
}

export async function policy(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const id = place.get("id") ?? undefined;
  const inForce = await ask("inForce", { id });
  const { file, text: logged = "" } = inForce;
  // A draft belongs to the policy that it was made from.
  const draftKey = JSON.stringify([place.get("tenant"), id, inForce.entry?.id]);
  const draft = sessionStorage.getItem(draftKey) ?? (id ? undefined : file?.text);
  const json = h("textarea", { rows: 18, spellcheck: "false", placeholder: EXAMPLE });
  json.value = draft ?? logged;
  const state = h("div", { class: "note" });
  const result = h("div");
  let tries = 0;
  const showState = (): void => {
    state.textContent =
      json.value === logged
        ? ""
        : json.value === file?.text
          ? `The box holds ${file.name}, which is not in force.`
          : "The box holds a draft, which is not in force.";
  };
  const forgetResult = (): void => {
    tries++;
    result.replaceChildren();
    showState();
  };
  const tryIt = async (): Promise<void> => {
    const turn = ++tries;
    if (json.value !== logged && json.value !== file?.text) sessionStorage.setItem(draftKey, json.value);
    result.replaceChildren(h("p", {}, "Trying…"));
    const failed = ({ message }: Error): Child[] => [h("div", { role: "alert" }, warning(message))];
    const children = await ask("policy", { text: json.value }).then(resultOf, failed);
    if (turn === tries) result.replaceChildren(h("div", {}, ...children));
    await updateHealth();
  };
  const reset = h("button", { type: "button" }, "Show the policy in force");
  reset.addEventListener("click", () => {
    sessionStorage.removeItem(draftKey);
    json.value = logged;
    forgetResult();
  });
  json.addEventListener("input", forgetResult);
  showState();
  if (draft) await tryIt();
  return [
    h("h1", {}, "Policy"),
    ...originOf(inForce, id !== undefined),
    form(() => void tryIt(), state, field("Policy, as JSON", json), h("button", {}, "Try it"), reset),
    note(
      "A trial changes nothing. It takes the model's calls, its notes and people's answers as they were. It cannot tell what your functions would answer. A call that had no gate left no decision, and is not tried.",
    ),
    result,
  ];
}
