import type { LimitUse, Use } from "../../routes/limits.js";
import type { Ask } from "../parts/ask.js";
import { h, note, number, table, when, type Child } from "../parts/dom.js";
import { pagedHere } from "../parts/lists.js";
import { entryLink } from "../parts/place.js";

function whose({ per }: LimitUse, { user, thread }: Use): Child[] {
  if (per === "tenant") return ["the whole tenant"];
  const within = per === "request" ? "one request" : per === "thread" && `thread ${thread}`;
  return [user === null ? "no user" : `user ${user}`, within && note(within)];
}

function cellsOf(limit: LimitUse, use: Use): (Child | Child[])[] {
  const { cap } = limit;
  const { used, roomAt, latest } = use;
  const share = `${number(used)} of ${number(cap)}`;
  const room = roomAt === undefined ? "full" : `full until ${when(roomAt)}`;
  return [
    whose(limit, use),
    [h("div", {}, share), h("progress", { value: used, max: cap, "aria-label": share })],
    used >= cap ? h("span", { class: "stopped" }, room) : number(cap - used),
    entryLink(latest.id, h("time", {}, when(latest.time))),
  ];
}

export async function limits(ask: Ask): Promise<Child[]> {
  const all = await ask("limits");
  const sectionOf = (limit: LimitUse): Child[] => [
    h("h2", {}, `${limit.tool}: ${limit.name}`),
    limit.counters > limit.uses.length &&
      note(`These are the fullest ${limit.uses.length} of ${number(limit.counters)}.`),
    pagedHere(limit.uses, {
      table: (uses) =>
        table(
          ["For", "Used", "Left", "Latest call"],
          uses.map((use) => cellsOf(limit, use)),
        ),
      none: "None of it is used.",
    }),
  ];
  return [
    h("h1", {}, "Limits"),
    h(
      "p",
      {},
      "The limits that each tool had at its latest call. A reviewer can lift one, so more than all of it may be used.",
    ),
    ...all.flatMap(sectionOf),
    all.length === 0 && h("p", {}, "No tool that has been called has a limit."),
  ];
}
