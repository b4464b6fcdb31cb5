// Where the reader was in each entry of the browser's history, so that Back and a review do not lose their place.

interface Visit {
  top: number;
  /** The row that last had the focus, counted over all the tables of the view. */
  row: number;
  /** For each list that is paged in the browser, how many rows it skips. */
  readonly skipped: number[];
}

const main = document.querySelector("main")!;
const visits = new Map<string, Visit>();
const rows = (): HTMLElement[] => [...main.querySelectorAll<HTMLElement>("tbody tr")];
let visit: Visit = { top: 0, row: -1, skipped: [] };
let isShown = false;
let lists = 0;

history.scrollRestoration = "manual";
main.addEventListener("focusin", ({ target }) => {
  visit.row = rows().findIndex((row) => row.contains(target as Node));
});

/** Call it before the view is taken down. */
export function leave(): void {
  if (isShown) visit.top = scrollY;
  isShown = false;
}

/** Call it before the next view is built. */
export function arrive(): void {
  if (typeof history.state !== "string") history.replaceState(crypto.randomUUID(), "");
  const key = history.state as string;
  visit = visits.get(key) ?? { top: 0, row: -1, skipped: [] };
  visits.set(key, visit);
  lists = 0;
}

/** Call it once the view is shown. The focus goes to a row and not to its button, so that no key press acts on another entry. */
export function restorePlace(takesFocus: boolean): void {
  const { top, row } = visit;
  const all = rows();
  const target = (row >= 0 && (all[row] ?? all.at(-1))) || main;
  target.tabIndex = -1;
  if (takesFocus) target.focus({ preventScroll: true });
  scrollTo(0, top);
  isShown = true;
}

/** The place of the next list of this view. */
export function placeInList(): { skipped: number; keep(skipped: number): void } {
  const [{ skipped }, list] = [visit, lists++];
  return { skipped: skipped[list] ?? 0, keep: (count) => (skipped[list] = count) };
}
