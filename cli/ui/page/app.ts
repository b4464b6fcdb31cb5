// The viewer's frame: the token, the tenant, the navigation, and the state of the log.
import { h, type Child } from "./dom.js";
import { ask, here, hrefOf, say } from "./session.js";
import { VIEWS } from "./views.js";

const TABS = {
  decisions: "Decisions",
  memories: "Memories",
  quarantine: "Quarantine",
  drift: "Drift",
  verification: "Verification",
};
const [header, main] = [document.querySelector("header")!, document.querySelector("main")!];
let shown = 0;

async function frame(view: string): Promise<Child[]> {
  const tenants = await ask("tenants");
  if (!here().has("tenant"))
    history.replaceState(null, "", hrefOf({ ...Object.fromEntries(here()), tenant: tenants[0] ?? "default" }));
  const tenant = h("select", {}, ...tenants.map((name) => h("option", { value: name }, name)));
  tenant.value = here().get("tenant")!;
  tenant.addEventListener("change", () => (location.hash = hrefOf({ tenant: tenant.value })));
  const state = await ask("state").then(
    ({ size, check }) =>
      check.result?.ok === false
        ? h("span", { class: "untrusted" }, "⚠ The full check failed")
        : h("span", { class: "trusted" }, `✓ Signed head of ${size} entries`),
    () => h("span", { class: "untrusted" }, "⚠ The log does not verify"),
  );
  const tabs = Object.entries(TABS).map(([name, words]) =>
    h("a", { href: hrefOf({ view: name }), "aria-current": name === view ? "page" : undefined }, words),
  );
  return [h("b", {}, "memlineage"), h("nav", {}, ...tabs), h("label", {}, "Tenant ", tenant), state];
}

async function show(message = "", moveFocus = true): Promise<void> {
  const { token, ...place } = Object.fromEntries(here());
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", hrefOf(place));
  }
  const [turn, view] = [++shown, Object.hasOwn(VIEWS, place.view ?? "") ? place.view! : "decisions"];
  const put = (into: Element, children: Child[]): unknown =>
    turn === shown && into.replaceChildren(...h("div", {}, ...children).childNodes);
  if (moveFocus) say("Loading…");
  try {
    if (moveFocus) put(header, await frame(view));
    put(main, await VIEWS[view]!(here()));
    // The check may have ended just now, and the page then refreshes no more, so the header is fetched last.
    if (view === "verification") put(header, await frame(view));
  } catch (error) {
    put(main, []);
    message = (error as Error).message;
  }
  if (turn !== shown) return;
  say(message);
  if (moveFocus) main.focus({ preventScroll: true });
}

addEventListener("hashchange", () => void show().then(() => scrollTo(0, 0)));
addEventListener("refresh", (event) => {
  const message = (event as CustomEvent<string | null>).detail;
  void show(message ?? "", message !== null);
});
void show();
