// State that the CommonJS adapters and the ES module adapters must have in common. Each form has its own copy of the
// adapters, since each loads its own LangChain, and both load this one copy of `src/`. See `scripts/build.mjs`.
const values = new Map<string, unknown>();

/** The value that the first caller with this name made. */
export function sharedByForms<T>(name: string, make: () => T): T {
  if (!values.has(name)) values.set(name, make());
  return values.get(name) as T;
}
