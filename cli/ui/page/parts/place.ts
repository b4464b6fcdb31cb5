// The page's address, which holds its whole state, so that any view can be reloaded or opened in another tab.
import { h, type Child } from "./dom.js";

export type Place = Record<string, string | number | undefined>;

export const here = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

export function hrefOf(place: Place): string {
  const given = Object.entries({ tenant: here().get("tenant") ?? undefined, ...place });
  const pairs = given.flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return `#${new URLSearchParams(pairs).toString()}`;
}

export const link = (place: Place, ...children: Child[]): Node => h("a", { href: hrefOf(place) }, ...children);
export const entryLink = (id: string, ...children: Child[]): Node => link({ view: "entry", id }, ...children);

export function numberAt(place: URLSearchParams, name: string): number | undefined {
  return place.has(name) ? Number(place.get(name)) : undefined;
}

/** Shows the view anew, and then the message. */
export function refresh(message = ""): void {
  dispatchEvent(new CustomEvent("refresh", { detail: message }));
}

/** Asking for the view that is already open fetches it anew. */
export function goTo(place: Place): void {
  if (hrefOf(place) === location.hash) refresh();
  else location.hash = hrefOf(place);
}

/** A form that acts in the page, and sends nothing by itself. */
export function form(onSubmit: () => void, ...children: Child[]): HTMLFormElement {
  const element = h("form", {}, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  return element;
}
