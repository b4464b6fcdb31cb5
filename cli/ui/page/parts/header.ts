// The navigation, the choice of tenant, and the verdict on the store. The verdict is green only when the server has
// just said that its latest full check passed, and that no read has met a fault since.
import type { Status } from "../../routes/status.js";
import { askFor } from "./ask.js";
import { counted, h, warning, when } from "./dom.js";
import { here, hrefOf } from "./place.js";

const ANSWER_WITHIN_MS = 10_000;
const select = document.querySelector("select")!;
const health = document.querySelector<HTMLAnchorElement>("#health")!;
const alarm = document.querySelector("#alarm")!;
let asked = 0;
let answered = 0;

interface Verdict {
  readonly tone: "trusted" | "untrusted" | "pending";
  readonly words: string;
  readonly alarm?: string;
}

function verdictOn({ tenants, fault, problems, check }: Status, tenant: string): Verdict {
  const bad = (words: string, why: string): Verdict => ({ tone: "untrusted", words: `⚠ ${words}`, alarm: why });
  if (fault) return bad("The log does not verify", fault);
  if (problems) {
    const why = "Entries that are gone or altered are withheld, so lists and counts may be short. See Verification.";
    return bad(`The store has ${counted(problems, "problem")}`, `The store is not as it was signed. ${why}`);
  }
  if (tenants.length === 0) return { tone: "pending", words: "The store is empty" };
  if (!tenants.includes(tenant)) return bad("No such tenant", `The store has no tenant "${tenant}". Choose another.`);
  if (check.error) return bad("The check could not finish", check.error);
  if (check.running || check.passed === undefined) {
    return { tone: "pending", words: `Checking: ${counted(check.entries, "entry", "entries")} so far…` };
  }
  const time = when(check.time!).slice(11);
  return { tone: "trusted", words: `✓ ${counted(check.passed, "entry", "entries")} verified at ${time}` };
}

function showVerdict({ tone, words, alarm: why }: Verdict): void {
  health.className = tone;
  health.textContent = words;
  const next = why === undefined ? [] : [warning(why)];
  // A screen reader says an alert again each time that it is put in.
  if (alarm.textContent !== (next[0]?.textContent ?? "")) alarm.replaceChildren(...next);
}

function showTenants(tenants: string[], tenant: string): void {
  const names = tenants.includes(tenant) ? tenants : [tenant, ...tenants];
  if (JSON.stringify(names) !== JSON.stringify([...select.options].map(({ value }) => value))) {
    select.replaceChildren(...names.map((name) => h("option", { value: name }, name)));
    select.value = tenant;
  }
}

export async function updateHealth(): Promise<void> {
  const turn = ++asked;
  const tenant = here().get("tenant") ?? "";
  const status = await askFor(tenant, ANSWER_WITHIN_MS)("status").catch((error: Error) => error);
  if (turn < answered || tenant !== (here().get("tenant") ?? "")) return;
  answered = turn;
  dispatchEvent(new CustomEvent("status", { detail: status }));
  if (status instanceof Error) {
    const stale = `${status.message} What this page shows may be out of date.`;
    showVerdict({ tone: "untrusted", words: "⚠ Not checked", alarm: stale });
    return;
  }
  showTenants(status.tenants, tenant);
  showVerdict(verdictOn(status, tenant));
}

/** Until the server answers again, the verdict on another view or tenant says nothing of this one. */
export function showHeader(tabs: Record<string, string>, view: string): void {
  const links = Object.entries(tabs).map(([name, words]) =>
    h("a", { href: hrefOf({ view: name }), "aria-current": name === view ? "page" : undefined }, words),
  );
  document.querySelector("nav")!.replaceChildren(...links);
  health.href = hrefOf({ view: "verification" });
  select.value = here().get("tenant") ?? "";
  if (health.className !== "untrusted") showVerdict({ tone: "pending", words: "Checking…" });
}

select.addEventListener("change", () => {
  const view = here().get("view") ?? undefined;
  location.hash = hrefOf({ tenant: select.value, view: view === "entry" ? undefined : view });
});
