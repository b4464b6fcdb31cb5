// A policy as JSON, for the log and for a person to edit. Code appears by its name only, and a model by that of its class.
import { isRecord } from "../values/text/json.js";

const isA = (value: unknown, type: string): boolean => Object.prototype.toString.call(value) === `[object ${type}]`;

/** What each stand-in stands for. */
const standIns = new WeakMap<object, unknown>();

export function described(value: unknown): unknown {
  if (value === null || (typeof value !== "object" && typeof value !== "function")) return value;
  if (standIns.has(value)) return standIns.get(value);
  if (typeof value === "function") return { $function: value.name };
  if (Array.isArray(value)) return value.map(described);
  if (isA(value, "Map")) return described([...(value as Map<unknown, unknown>)]);
  if (isA(value, "RegExp")) return { $regexp: (value as RegExp).source, flags: (value as RegExp).flags };
  if (isA(value, "Date")) return { $date: (value as Date).toJSON() };
  // A model holds an API key, so nothing inside one is read.
  const prototype = Object.getPrototypeOf(value) as object | null;
  const isInstance = prototype !== null && Object.getPrototypeOf(prototype) !== null;
  if (isInstance || typeof Reflect.get(value, "invoke") === "function")
    return { $object: value.constructor?.name ?? "" };
  const given = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(given.map(([name, item]) => [name, described(item)]));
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
  return typeof value === "object" && value !== null && Object.values(value).some(holdsCode);
}
