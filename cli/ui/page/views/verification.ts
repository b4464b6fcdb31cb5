import type { Answer, Ask } from "../parts/ask.js";
import { counted, h, table, text, warning, when, type Child } from "../parts/dom.js";
import { updateHealth } from "../parts/header.js";
import { pagedHere } from "../parts/lists.js";
import { form, refresh } from "../parts/place.js";

const POLL_MS = 1000;

function outcomeOf({ check, fault }: Answer<"status">, problems: Answer<"problems">): Child[] {
  const entries = (count: number): string => counted(count, "entry", "entries");
  const list = (rows: typeof problems): Node =>
    table(
      ["Code", "Problem"],
      rows.map(({ code, message }) => [code, text(message)]),
    );
  const passed = !check.running && !check.error && !fault && problems.length === 0 && check.passed !== undefined;
  return [
    check.running && h("p", {}, `Checking: ${entries(check.entries)} so far…`),
    fault && warning(fault),
    check.error && warning(`The check could not finish: ${check.error}`),
    passed && h("p", {}, `The check that began at ${when(check.time!)} found no fault in ${entries(check.passed)}.`),
    problems.length > 0 && warning(`The store is not as it was signed: ${counted(problems.length, "problem")}.`),
    problems.length > 0 && pagedHere(problems, { table: list, none: "" }),
  ];
}

/** The page follows each status that the header is given, so that the two never disagree. */
export async function verification(ask: Ask): Promise<Child[]> {
  const outcome = h("div");
  const failed = ({ message }: Error): void => refresh(`⚠ ${message}`);
  let shown = "";
  async function update(status: Answer<"status"> | Error): Promise<void> {
    const state = status instanceof Error ? status.message : JSON.stringify(status);
    if (state === shown) return;
    shown = state;
    outcome.replaceChildren();
    const children =
      status instanceof Error ? [warning("Not checked. ", status.message)] : outcomeOf(status, await ask("problems"));
    if (state === shown) outcome.replaceChildren(h("div", {}, ...children));
    if (!(status instanceof Error) && status.check.running) setTimeout(() => void updateHealth(), POLL_MS);
  }
  const follow = (event: Event): void => {
    if (outcome.isConnected) update((event as CustomEvent<Answer<"status"> | Error>).detail).catch(failed);
    else removeEventListener("status", follow);
  };
  await update(await ask("status"));
  addEventListener("status", follow);
  return [
    h("h1", {}, "Verification"),
    h(
      "p",
      {},
      "Each entry that this page shows is verified as it is read. The full check covers all the others, in every tenant. ",
      "It runs when the page is opened, and again from time to time.",
    ),
    form(() => void ask("verify").then(() => refresh(), failed), h("button", {}, "Check every entry now")),
    outcome,
  ];
}
