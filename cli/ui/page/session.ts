// The page's address, which holds its whole state, and its calls to the server.
import type { Api, Question } from "../api.js";
import { h, type Child } from "./dom.js";

export const here = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

export function hrefOf(place: Record<string, string | number | undefined>): string {
  const given = Object.entries({ tenant: here().get("tenant") ?? undefined, ...place });
  return `#${new URLSearchParams(given.flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]))).toString()}`;
}

export const link = (place: Parameters<typeof hrefOf>[0], ...children: Child[]): Node =>
  h("a", { href: hrefOf(place) }, ...children);

export function say(message: string): void {
  document.querySelector("#status")!.replaceChildren(...h("span", {}, message).childNodes);
}

export async function ask<Name extends keyof Api>(
  name: Name,
  question: Partial<Question> = {},
): Promise<Awaited<ReturnType<Api[Name]>>> {
  const headers = { authorization: `Bearer ${sessionStorage.getItem("token")}`, "content-type": "application/json" };
  const body = JSON.stringify({ tenant: here().get("tenant") ?? "", ...question });
  const response = await fetch(`/api/${name}`, { method: "POST", headers, body });
  const answer = (await response.json()) as Awaited<ReturnType<Api[Name]>>;
  if (!response.ok) throw new Error((answer as unknown as { error: string }).error);
  return answer;
}

/** A form that acts, shows the view anew, and then says what it did. */
export function form(act: (button: string) => Promise<string | void>, ...children: Child[]): HTMLFormElement {
  const element = h("form", {}, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const done = (detail: string | void): unknown =>
      typeof detail === "string" && dispatchEvent(new CustomEvent("refresh", { detail }));
    act((event.submitter as HTMLButtonElement | null)?.value ?? "").then(done, (error: Error) => say(error.message));
  });
  return element;
}
