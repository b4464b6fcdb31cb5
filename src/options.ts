import { z } from "zod";
import { LineageError, type LineageErrorCode } from "./errors.js";

/** Checks what a user passed, and names each wrong field. */
export function checked<T>(
  schema: z.ZodType<T>,
  given: unknown,
  where: string,
  code: LineageErrorCode = "INVALID_OPTION",
): T {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const known = schema instanceof z.ZodObject ? ` (known: ${Object.keys(schema.shape).join(", ")})` : "";
  const faults = result.error.issues.map(({ path, message, code: kind }) =>
    path.length ? `"${path.join(".")}": ${message}` : message + (kind === "unrecognized_keys" ? known : ""),
  );
  throw new LineageError(code, `${where}: ${faults.join("; ")}.`);
}

export function aFunction<T>(): z.ZodType<T> {
  return z.custom<T>((value) => typeof value === "function", "expected a function");
}

/** An object of any class, recognised by a method. */
export function having<T>(method: string, expected: string): z.ZodType<T> {
  return z.custom<T>(
    (value) => typeof (value as Record<string, unknown> | undefined)?.[method] === "function",
    `expected ${expected}`,
  );
}
