// The arguments that a JSON Schema declares, under the dotted names that the gate gives them.
import { isRecord } from "../../src/values/text/json.js";

const MAX_DEPTH = 6;
const MAX_NAMES = 1000;

export interface Parameter {
  readonly name: string;
  /** False only where the schema lists what is required, and this is not among it. */
  readonly required: boolean;
  readonly description: string;
  readonly format?: string;
  readonly isNumber: boolean;
  /** Set for an enum or a flag. */
  readonly choices?: readonly unknown[];
  readonly hasDefault: boolean;
}

type Node = Record<string, unknown>;

/** A node, and all that stands for the same value: what it refers to, its alternatives, and a list's items. */
function formsOf(node: unknown, root: unknown, seen: Set<unknown>): Node[] {
  if (!isRecord(node) || seen.has(node)) return [];
  seen.add(node);
  const steps = typeof node.$ref === "string" ? node.$ref.split("/").slice(1) : undefined;
  const target = steps?.reduce<unknown>((at, step) => (at as Node | undefined)?.[step], root);
  const same = [target, node.items, node.prefixItems, node.anyOf, node.oneOf, node.allOf].flat();
  return [node, ...same.flatMap((one) => formsOf(one, root, seen))];
}

function choicesOf(form: Node): unknown[] {
  if (Array.isArray(form.enum)) return form.enum;
  if ("const" in form) return [form.const];
  return [form.type].flat().includes("boolean") ? [true, false] : [];
}

function toParameter(name: string, required: boolean, forms: readonly Node[]): Parameter {
  const choices = forms.flatMap(choicesOf);
  return {
    name,
    required,
    description: forms.map(({ description }) => description).find((one) => typeof one === "string") ?? "",
    isNumber: forms.some(({ type }) => [type].flat().some((one) => one === "number" || one === "integer")),
    format: forms.map(({ format }) => format).find((format) => typeof format === "string"),
    choices: choices.length ? choices : undefined,
    hasDefault: forms.some((form) => form.default !== undefined),
  };
}

/** An object stands for its fields. What is left out here, as lying too deep, gets the gate's default rule. */
export function parametersOf(root: unknown): Parameter[] {
  const found = new Map<string, Parameter>();
  let visited = 0;
  const walk = (node: unknown, path: readonly string[], required: boolean, above: readonly Node[]): void => {
    if (path.length > MAX_DEPTH || visited++ > MAX_NAMES) return;
    const forms = formsOf(node, root, new Set(above));
    const objects = forms.filter(({ properties }) => isRecord(properties) && Object.keys(properties).length > 0);
    const name = path.join(".");
    if (name && objects.length === 0 && !found.has(name)) found.set(name, toParameter(name, required, forms));
    for (const object of objects) {
      for (const [key, property] of Object.entries(object.properties as Node)) {
        const isListed = !Array.isArray(object.required) || object.required.includes(key);
        if (key !== "__proto__") walk(property, [...path, key], required && isListed, [...above, ...forms]);
      }
    }
  };
  walk(root, [], true, []);
  return [...found.values()];
}
