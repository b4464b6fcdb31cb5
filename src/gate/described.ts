// A policy as JSON, for the log and for a person to edit. Code appears by its name, and a model by that of its class.
import { isRecord } from "../values/text/json.js";

const isA = (value: unknown, type: string): boolean => Object.prototype.toString.call(value) === `[object ${type}]`;

/** What each stand-in stands for. */
const standIns = new WeakMap<object, unknown>();

/** Which model an object asks, as far as it tells. It also holds an API key, so nothing else inside it is read. */
function modelNameOf(object: object): unknown {
  const { model, modelName, bound, _defaultConfig } = object as Record<string, unknown>;
  const name = [model, modelName].find((one) => typeof one === "string");
  const inner = bound ?? _defaultConfig;
  return name ?? (typeof inner === "object" && inner !== null ? modelNameOf(inner) : undefined);
}

/** An inline function has the name of its property, so only `digestOf`, which is given its source, tells two apart. */
export function described(value: unknown, digestOf?: (source: string) => string): unknown {
  if (value === null || (typeof value !== "object" && typeof value !== "function")) return value;
  if (standIns.has(value)) return standIns.get(value);
  const inner = (item: unknown): unknown => described(item, digestOf);
  const digest = (...sources: unknown[]): object | undefined => digestOf && { digest: digestOf(sources.join("\n")) };
  if (typeof value === "function") return { $function: value.name, ...digest(value) };
  if (Array.isArray(value)) return value.map(inner);
  if (isA(value, "Map")) return inner([...(value as Map<unknown, unknown>)]);
  if (isA(value, "RegExp")) return { $regexp: (value as RegExp).source, flags: (value as RegExp).flags };
  if (isA(value, "Date")) return { $date: (value as Date).toJSON() };
  const prototype = Object.getPrototypeOf(value) as object | null;
  const isInstance = prototype !== null && Object.getPrototypeOf(prototype) !== null;
  if (isInstance || typeof Reflect.get(value, "invoke") === "function")
    return { $object: value.constructor?.name ?? "", ...digest(value.constructor, modelNameOf(value)) };
  const given = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(given.map(([name, item]) => [name, inner(item)]));
}

/** The reverse. In the place of code is a stand-in, which passes the checks of the options and must never be called. */
export function revived(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revived);
  if (!isRecord(value)) return value;
  if (typeof value.$regexp === "string") return new RegExp(value.$regexp, String(value.flags ?? ""));
  if (typeof value.$date === "string") return new Date(value.$date);
  if (typeof (value.$function ?? value.$object) !== "string") {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, revived(item)]));
  }
  const code = (): never => {
    throw new TypeError("The log has only the name of this function.");
  };
  const standIn = "$function" in value ? code : { invoke: code, find: code, canonical: code };
  standIns.set(standIn, value);
  return standIn;
}

/** Whether there is code anywhere inside a part of a policy. */
export function holdsCode(value: unknown): boolean {
  if (typeof value === "function") return true;
  if (isA(value, "Map")) return holdsCode([...(value as Map<unknown, unknown>)]);
  return typeof value === "object" && value !== null && Object.values(value).some(holdsCode);
}
