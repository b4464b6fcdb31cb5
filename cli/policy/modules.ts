// Loads a module of the operator's for a command whose output is meant to be saved.
import { loadModule } from "../io/store.js";

export function isModule(file: string): boolean {
  return /\.[cm]?[jt]s$/i.test(file);
}

/** What the module prints as it loads goes to standard error, so that it does not end up in a saved policy. */
export async function exportsOf(file: string): Promise<Record<string, unknown>> {
  const { write } = process.stdout;
  process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    return { ...(await loadModule(file)) };
  } finally {
    process.stdout.write = write;
  }
}
