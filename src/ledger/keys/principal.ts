// Who may write, and the best label that each may claim.
import type { Label } from "../entry/label.js";

export interface Principal {
  readonly name: string;
  readonly bestLabel: Label;
}

export const OPERATOR: Principal = { name: "operator", bestLabel: "TRUSTED" };
export const AGENT: Principal = { name: "agent", bestLabel: "DERIVED_TRUSTED" };

export function userPrincipal(user: string | null): Principal {
  return { name: `user:${user ?? ""}`, bestLabel: "TRUSTED" };
}

export function reviewerPrincipal(name: string): Principal {
  return { name: `reviewer:${name}`, bestLabel: "TRUSTED" };
}

export function sourcePrincipal(name: string, trusted: boolean): Principal {
  return trusted
    ? { name: `trusted-source:${name}`, bestLabel: "TRUSTED" }
    : { name: `source:${name}`, bestLabel: "EXTERNAL" };
}

/** A user's key signs that user's words and nobody else's. */
export function maySignFor(principal: string, user: string | null): boolean {
  return !principal.startsWith("user:") || principal === userPrincipal(user).name;
}
