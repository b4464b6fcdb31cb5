// Whom a run is for. It comes from the run's config, and never from the model's arguments.
import type { RunnableConfig } from "@langchain/core/runnables";
import { LRUCache } from "lru-cache";
import { LineageError } from "../../src/errors.js";
import { isNearMiss } from "../../src/gate/near-miss.js";
import { checkIds, toScope, type Scope } from "../../src/scope.js";
import { isRecord } from "../../src/values/text/json.js";
import { quoted } from "../../src/values/text/printable.js";

/** A run's config, or a node's or middleware's runtime. */
export type ScopedConfig = RunnableConfig<Record<string, unknown>> & { context?: unknown };

/** Finds the tenant and the user in a config, in place of `tenant_id` and `user_id`. */
export type ScopeFunction = (config: ScopedConfig) => { tenant?: string | number; user?: string | number } | undefined;

export interface ScopeRules {
  readonly scope?: ScopeFunction;
  readonly requireScope: boolean;
  /** Set once the memory serves a graph on LangGraph's server. */
  scopeFromAuth?: boolean;
}

const KEYS = { tenant: ["tenant_id", "tenantId"], user: ["user_id", "userId"] };

function find(config: ScopedConfig, name: keyof typeof KEYS): unknown {
  const found: unknown[] = [];
  for (const place of [config.configurable, config.context]) {
    if (isRecord(place)) for (const key of KEYS[name]) if (place[key] != null) found.push(place[key]);
  }
  if (found.length === 0) checkNoNearMiss(config, name);
  if (found.every((id) => String(id) === String(found[0]))) return found[0];
  throw new LineageError("SCOPE_CONFLICT", `The run's configurable and context name different ${name}s. Give one.`);
}

/** Each step of a run shows the same few keys. */
const nearMisses = new LRUCache<string, boolean>({ maxSize: 10_000, sizeCalculation: (_, pair) => pair.length });

function isMeantAs(key: string, name: keyof typeof KEYS): boolean {
  const pair = `${name} ${key}`;
  const known = nearMisses.get(pair);
  if (known !== undefined) return known;
  const isMeant = key.toLowerCase() === name || isNearMiss(key, KEYS[name][0]!);
  nearMisses.set(pair, isMeant);
  return isMeant;
}

/** An id under a key that we do not read, or a tenant that is missing from its key, would put all of its callers in one scope. */
function checkNoNearMiss({ configurable, context }: ScopedConfig, name: keyof typeof KEYS): void {
  const [meant] = KEYS[name];
  for (const place of [configurable, context].filter(isRecord)) {
    for (const [key, id] of Object.entries(place)) {
      if (name === "tenant" && KEYS.tenant.includes(key)) {
        const fix = 'Check where it is read from. For the default tenant, leave it out, or pass "default".';
        throw new LineageError("SCOPE_REQUIRED", `The run's "${key}" is ${String(id)}. ${fix}`);
      }
      const isId = typeof id === "string" || typeof id === "number" || typeof id === "bigint";
      if (!isId || !isMeantAs(key, name)) continue;
      throw new LineageError(
        "SCOPE_REQUIRED",
        `The run names ${quoted(key)}, but its ${name} is read from "${meant}". Change ${quoted(key)} to "${meant}", or say where the ids are with the \`scope\` option.`,
      );
    }
  }
}

/** The server overwrites this one field with what its auth returned. All else in a run's config is the client's. */
function authenticatedIn(config: ScopedConfig, rules: ScopeRules): unknown {
  return rules.scopeFromAuth && !rules.scope ? config.configurable?.langgraph_auth_user : undefined;
}

function scopeOfAuth(user: unknown): { tenant: unknown; user: unknown } {
  if (isRecord(user) && user.identity != null) return { tenant: user.tenant_id ?? user.tenantId, user: user.identity };
  throw new LineageError("SCOPE_REQUIRED", "The server's auth gave a user with no `identity`. Return one from it.");
}

export function statedScope(
  config: ScopedConfig,
  rules: ScopeRules,
): { tenant?: unknown; user?: unknown; session?: unknown } {
  const session =
    config.configurable?.thread_id ?? (config.configurable as { sessionId?: unknown } | undefined)?.sessionId;
  const authenticated = authenticatedIn(config, rules);
  if (authenticated != null) return { ...scopeOfAuth(authenticated), session };
  if (!rules.scope) return { tenant: find(config, "tenant"), user: find(config, "user"), session };
  const stated: unknown = rules.scope(config) ?? {};
  if (
    isRecord(stated) &&
    Object.keys(stated).every((key) => key === "tenant" || key === "user") &&
    !("then" in stated)
  ) {
    return { ...stated, session };
  }
  throw new LineageError("INVALID_OPTION", "The `scope` function must return { tenant, user }, and not a promise.");
}

export function scopeOf(config: ScopedConfig, rules: ScopeRules): Scope {
  const stated = statedScope(config, rules);
  checkIds(stated);
  if (!rules.requireScope || (stated.tenant != null && stated.user != null)) return toScope(stated);
  if (authenticatedIn(config, rules) == null) throw scopeRequired();
  const fix = "Return one from it, beside `identity`.";
  throw new LineageError("SCOPE_REQUIRED", `The server's auth gave no \`tenant_id\`, and requireScope is set. ${fix}`);
}

export function scopeRequired(why = "requireScope is set"): LineageError {
  const fix = "Put tenant_id and user_id in the run's configurable; outside a tool, use memory.for(config).";
  return new LineageError("SCOPE_REQUIRED", `This operation names no tenant and user, and ${why}. ${fix}`);
}
