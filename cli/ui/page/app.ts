// Starts the page, and shows the view that its address names.
import { askFor, type Ask } from "./parts/ask.js";
import { allowActions } from "./parts/confirm.js";
import { h, warning, type Child } from "./parts/dom.js";
import { showHeader, updateHealth } from "./parts/header.js";
import { here, hrefOf, refresh } from "./parts/place.js";
import { arrive, leave, restorePlace } from "./parts/visit.js";
import { actions } from "./views/actions.js";
import { decisions } from "./views/decisions.js";
import { drift } from "./views/drift.js";
import { endorsements } from "./views/endorsements.js";
import { entry } from "./views/entry.js";
import { impact } from "./views/impact.js";
import { limits } from "./views/limits.js";
import { memories } from "./views/memories.js";
import { overview } from "./views/overview.js";
import { policy } from "./views/policy.js";
import { quarantine } from "./views/quarantine.js";
import { questions, queue } from "./views/questions.js";
import { verification } from "./views/verification.js";

type View = (ask: Ask, place: URLSearchParams) => Promise<Child[]>;

const TABBED = {
  overview,
  decisions,
  questions,
  queue,
  limits,
  memories,
  quarantine,
  endorsements,
  impact,
  actions,
  policy,
  drift,
  verification,
};
const VIEWS: Record<string, View> = { ...TABBED, entry };
const TABS = Object.fromEntries(Object.keys(TABBED).map((name) => [name, name[0]!.toUpperCase() + name.slice(1)]));
const HEARTBEAT_MS = 5000;

const main = document.querySelector("main")!;
const status = document.querySelector("#status")!;
let shown = 0;
let canAct: boolean | undefined;

/** Takes the token out of the address, and puts a tenant into it. Other tabs of this origin share the token. */
async function settleAddress(): Promise<void> {
  const { token, ...place } = Object.fromEntries(here());
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", hrefOf(place));
  }
  if (place.tenant !== undefined) return;
  const [tenant = "default"] = await askFor("")("tenants");
  if (!here().has("tenant")) history.replaceState(null, "", hrefOf({ ...Object.fromEntries(here()), tenant }));
}

async function show(message = ""): Promise<void> {
  const turn = ++shown;
  leave();
  // The rows of the view before must not stand, even for a moment, under another tenant's name.
  document.querySelector("dialog")?.remove();
  main.replaceChildren(h("p", {}, "Loading…"));
  status.replaceChildren(...(message ? [h("p", {}, message)] : []));
  let children: Child[];
  try {
    await settleAddress();
    if (turn === 1) await askFor("")("verify");
    allowActions((canAct ??= await askFor("")("canAct")));
    if (turn !== shown) return;
    arrive();
    const place = here();
    const view = Object.hasOwn(VIEWS, place.get("view") ?? "") ? place.get("view")! : "overview";
    showHeader(TABS, view);
    children = await VIEWS[view]!(askFor(place.get("tenant")!), place);
  } catch (error) {
    children = [h("h1", {}, "This view cannot be shown"), warning((error as Error).message)];
  }
  if (turn !== shown) return;
  main.replaceChildren(...h("div", {}, ...children).childNodes);
  restorePlace(document.activeElement?.tagName !== "SELECT");
  // Only now, since reading the view's entries may have shown the server a fault.
  await updateHealth();
}

addEventListener("hashchange", () => void show());
// A link to the view that is already open changes no address, and must still fetch it anew.
document.addEventListener("click", ({ target, ctrlKey, metaKey, shiftKey }) => {
  const isInThisTab = !ctrlKey && !metaKey && !shiftKey;
  if (isInThisTab && (target as Element).closest("a")?.getAttribute("href") === location.hash) refresh();
});
addEventListener("refresh", (event) => void show((event as CustomEvent<string>).detail));
document.addEventListener("visibilitychange", () => document.hidden || void updateHealth());
setInterval(() => document.hidden || void updateHealth(), HEARTBEAT_MS);
void show();
