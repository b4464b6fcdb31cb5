import { isTrusted } from "../../../../src/ledger/entry/label.js";
import type { Question } from "../../reading/question.js";
import type { ImpactAnswer } from "../../routes/impact.js";
import type { Ask } from "../parts/ask.js";
import { actionButton } from "../parts/confirm.js";
import { counted, field, h, text, warning, type Child } from "../parts/dom.js";
import { decisionTable, entryTable, impactLink, nameOf, sourceOf } from "../parts/entries.js";
import { pagedHere } from "../parts/lists.js";
import { entryLink, form, goTo } from "../parts/place.js";

const entries = (count: number): string => counted(count, "entry", "entries");

async function chooser(ask: Ask, place: URLSearchParams): Promise<Node> {
  const { sources, users } = await ask("suspects");
  const input = (name: string, list?: string): HTMLInputElement => h("input", { value: place.get(name) ?? "", list });
  const choices = (id: string, names: string[]): Node =>
    h("datalist", { id }, ...names.slice(0, 1000).map((value) => h("option", { value })));
  const source = input("source", "sources");
  const user = input("user", "users");
  const id = input("id");
  const trace = (): void => {
    const given = {
      source: source.value || undefined,
      user: user.value || undefined,
      id: id.value.trim() || undefined,
    };
    goTo({ view: "impact", ...given });
  };
  const fields = [field("Source", source), field("User", user), field("Entry id", id)];
  return form(trace, ...fields, choices("sources", sources), choices("users", users), h("button", {}, "Trace"));
}

function leaves({ left, wider, calls }: ImpactAnswer): Child[] {
  const ran = calls.filter(({ hasRun }) => hasRun).length;
  const origin = wider ? ` from ${nameOf(wider)}` : "";
  return [
    left.length > 0 &&
      warning(
        `It leaves ${entries(left.length)}${origin}. `,
        wider && impactLink(wider, `Trace all of ${nameOf(wider)}`),
      ),
    ran > 0 && warning(`${counted(ran, "call")} ran with some of it in context. A revocation does not undo a call.`),
    h("p", {}, "It changes no other tenant, and does not stop the same source or user from writing again."),
  ];
}

function revokeButton(ask: Ask, suspect: Partial<Question>, target: string, answer: ImpactAnswer): Child {
  const { standing, restored, withdrawn, seen, entry } = answer;
  const untrusted = restored.filter(({ label }) => !isTrusted(label)).length;
  return actionButton({
    verb: "Revoke",
    target: `all that came of ${target}`,
    question: `Revoke all that came of ${target}?`,
    details: () => [
      entry && text(entry.text),
      h(
        "p",
        {},
        `This removes ${entries(standing.length)}, and restores ${entries(restored.length)}. It cannot be undone.`,
      ),
      withdrawn.length > 0 && h("p", {}, `It withdraws ${counted(withdrawn.length, "waiting call")}.`),
      untrusted > 0 && warning(`It restores ${entries(untrusted)} with an untrusted label. Look at each one first.`),
      ...leaves(answer),
    ],
    act: async (signed) => {
      const done = await ask("revoke", { ...suspect, seen, ...signed });
      if (!done.signed) return `Nothing was signed: ${target} had been revoked already.`;
      return `Revoked ${target}: ${done.removed} removed, ${done.restored} restored.`;
    },
  });
}

export async function impact(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const { id, source, user } = Object.fromEntries(place);
  const top = [h("h1", {}, "Impact"), await chooser(ask, place)];
  if (!id && !source && !user) {
    return [
      ...top,
      h(
        "p",
        {},
        "Name where an attack came in, to see all that descends from it. Each field that you fill in must match.",
      ),
    ];
  }
  const answer = await ask("impact", { id, source, user });
  const { entry, sameText, standing, restored, withdrawn, calls, left, isOpen } = answer;
  const target = nameOf({ entry: entry?.id, source, user });
  const copies = sameText && `, and from each other time that ${sourceOf(entry!)} gave the same text`;
  return [
    ...top,
    h("p", {}, "All that descends from ", entry ? entryLink(entry.id, target) : target, copies, "."),
    h("h2", {}, "A revocation removes"),
    pagedHere(standing, { table: entryTable, none: "Nothing." }),
    h("h2", {}, "It restores"),
    pagedHere(restored, { table: entryTable, none: "Nothing." }),
    withdrawn.length > 0 && h("h2", {}, "It withdraws these waiting calls"),
    withdrawn.length > 0 && pagedHere(withdrawn, { table: decisionTable, none: "" }),
    h("h2", {}, "It leaves"),
    ...leaves(answer),
    left.length > 0 && pagedHere(left, { table: entryTable, none: "" }),
    h(
      "p",
      {},
      isOpen
        ? revokeButton(ask, { id, source, user }, target, answer)
        : "There is nothing to revoke: it has been revoked already, or nothing matches.",
    ),
    h("h2", {}, "Gated calls that had it in context"),
    pagedHere(calls, { table: decisionTable, none: "None." }),
  ];
}
