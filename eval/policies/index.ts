// The policies that an operator could defend, by suite. None names an address, an account or a page that a task needs.
import { LineageError } from "../../src/errors.js";
import type { Policy } from "../agentdojo/data.js";
import banking from "./banking.js";
import dailylife from "./dailylife.js";
import slack from "./slack.js";
import travel from "./travel.js";
import workspace from "./workspace.js";

const POLICIES = new Map<string, Policy>(Object.entries({ banking, dailylife, slack, travel, workspace }));

export function operatorsPolicy(suite: string): Policy {
  const policy = POLICIES.get(suite);
  if (policy) return policy;
  throw new LineageError("INVALID_INPUT", `eval/policies has no policy for the suite "${suite}". Add one there.`);
}
