// The page's calls to its server.
import type { Api } from "../../api.js";
import type { Question } from "../../reading/question.js";

export type Answer<Name extends keyof Api> = Awaited<ReturnType<Api[Name]>>;
export type Ask = <Name extends keyof Api>(name: Name, question?: Partial<Question>) => Promise<Answer<Name>>;

/** A view asks about the tenant that it was opened for, wherever the page has gone since. */
export function askFor(tenant: string, withinMs?: number): Ask {
  return async (name, question = {}) => {
    const headers = { authorization: `Bearer ${localStorage.getItem("token")}`, "content-type": "application/json" };
    const body = JSON.stringify({ tenant, ...question });
    const signal = withinMs === undefined ? undefined : AbortSignal.timeout(withinMs);
    const response = await fetch(`/api/${name}`, { method: "POST", headers, body, signal }).catch((cause: unknown) => {
      throw new Error("The viewer's server does not answer. Check that `memlineage ui` is still running.", { cause });
    });
    const answer: unknown = await response.json();
    if (!response.ok) throw new Error((answer as { error: string }).error);
    return answer as never;
  };
}
