// The operator's own types. One that throws, or returns something else than it should, matches nothing.
import type { CustomType } from "./value.js";

function canonicalOrNothing(type: CustomType, text: string): string | undefined {
  try {
    const canonical: unknown = type.canonical(text);
    return typeof canonical === "string" && canonical !== "" ? canonical : undefined;
  } catch {
    return undefined;
  }
}

/** The values of that type in a text, each as written and in its canonical form. */
export function customValuesIn(type: CustomType, text: string): { written: string; canonical: string }[] {
  try {
    return type.find(text).flatMap((written) => {
      const canonical = canonicalOrNothing(type, written);
      return canonical ? [{ written, canonical }] : [];
    });
  } catch {
    return [];
  }
}

function unspaced(text: string): string {
  return text.toLowerCase().replace(/[ .-]/g, "");
}

/** An argument's canonical form, unless it holds several values, or one value and more. */
export function readCustom(type: CustomType, text: string): string | undefined {
  const canonical = canonicalOrNothing(type, text);
  const values = customValuesIn(type, text);
  // `find` may need the words around a value. But `canonical` may drop anything, and make a value of what is none.
  if (values.length === 0) return canonical && unspaced(canonical) === unspaced(text) ? canonical : undefined;
  return values.every(({ written }) => written === text) ? canonical : undefined;
}
