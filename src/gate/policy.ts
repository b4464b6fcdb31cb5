// M6: what each argument of a tool needs, and the leaves of a call to which that applies.
import { isRecord } from "../text/json.js";

/**
 * What must vouch for an argument once the context holds untrusted text.
 * - `content`: nothing.
 * - `message`: free text, whose links and addresses need `authority`, and which is not copied whole.
 * - `authority`: any trusted source.
 * - `user`: the user's or the operator's own words.
 * - `operator`: the system prompt or a seed, even in a clean context.
 */
export type Role = "content" | "message" | "authority" | "user" | "operator";

export interface Rule {
  readonly role: Role;
  readonly allow?: ((value: never) => unknown) | readonly string[];
  readonly pattern?: RegExp;
}

export interface Policy {
  readonly tool: string;
  /**
   * For each name that the schema declares; a nested one is written with dots, and array positions are left out.
   * Any other key was chosen by the model, and is checked like a value.
   */
  readonly rules: ReadonlyMap<string, Rule>;
}

export type Path = readonly (string | number)[];

export interface Leaf {
  /** Holds declared names only, so it is safe to show to the model. */
  readonly argument: string;
  /** Undefined for an object's key. */
  readonly path: Path | undefined;
  readonly value: unknown;
  readonly text: string;
  readonly rule: Rule;
}

const DEFAULT_RULE: Rule = { role: "authority" };

/** Every value in a call that its role does not exempt. */
export function leavesToCheck(args: unknown, policy: Policy): Leaf[] {
  const leaves: Leaf[] = [];
  const add = (value: unknown, argument: string, path: Path | undefined, rule: Rule): void => {
    if (rule.role !== "content") leaves.push({ argument, path, value, text: textOf(value), rule });
  };
  const walk = (value: unknown, argument: string, path: Path, rule: Rule): void => {
    if (value === undefined || value === null || value === "") return;
    if (Array.isArray(value) || value instanceof Set || value instanceof Map) {
      [...value].forEach((item, i) => walk(item, argument, [...path, i], rule));
    } else if (!isRecord(value) || typeof value.toJSON === "function" || ArrayBuffer.isView(value)) {
      add(value, argument, path, rule);
    } else if (Object.keys(value).length === 0 && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? {})) {
      add(value, argument, path, rule); // An instance that hides its state: nothing can vouch for it.
    } else {
      for (const [key, item] of Object.entries(value)) {
        const name = argument ? `${argument}.${key}` : key;
        const known = !key.includes(".") && policy.rules.has(name);
        if (!known && item !== undefined) add(key, argument, undefined, rule);
        walk(item, known ? name : argument, [...path, key], (known && policy.rules.get(name)) || rule);
      }
    }
  };
  walk(args, "", [], DEFAULT_RULE);
  return leaves;
}

function textOf(value: unknown): string {
  const plain = isRecord(value) && typeof value.toJSON === "function" ? (value.toJSON() as unknown) : value;
  if (typeof plain === "object") return JSON.stringify(plain);
  return Object.prototype.toString.call(value) === "[object Date]"
    ? String(plain).replace("T00:00:00.000Z", "")
    : String(plain);
}

export function valueAt(root: unknown, path: Path): unknown {
  const step = (value: unknown, key: string | number): unknown =>
    typeof value === "object" && value && Object.hasOwn(value, key)
      ? (value as Record<string, unknown>)[key]
      : undefined;
  return path.reduce(step, root);
}

export function withValueAt(root: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withValueAt(valueAt(root, [key]), rest, value);
  return Array.isArray(root) ? root.with(key as number, inner) : { ...(root as object), [key]: inner };
}
