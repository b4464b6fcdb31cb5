// Opens the store that a command names, and finds entries in it.
import { InvalidArgumentError, type Command } from "commander";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { engineOf } from "../../memory/engine.js";
import { LineageMemory } from "../../memory/lineage-memory.js";
import type { LineageMemoryOptions } from "../../memory/options.js";
import { LineageError, messageOf } from "../../src/errors.js";
import type { Logged } from "../../src/ledger/entry/entry.js";
import { hasKeys } from "../../src/ledger/keys/key-folder.js";
import { isNoStore } from "../../src/ledger/open.js";
import type { Problem } from "../../src/ledger/view/check-entry.js";
import type { View } from "../../src/ledger/view/view.js";
import { DEFAULT_TENANT } from "../../src/scope.js";
import { ID_START, print, tell, type Result } from "./output.js";

export interface GlobalOptions {
  store?: string;
  path?: string;
  pins?: string;
  tenant?: string;
  config?: string;
  json?: boolean;
}

export type Access = "read" | "write" | "create";

export interface Opened {
  readonly memory: LineageMemory;
  readonly tenant: string;
}

export async function loadModule(file: string): Promise<Record<string, unknown>> {
  try {
    return (await import(pathToFileURL(resolve(file)).href)) as Record<string, unknown>;
  } catch (cause) {
    throw new LineageError(
      "INVALID_INPUT",
      `${file} cannot be loaded (${messageOf(cause)}). Name a JavaScript module. For TypeScript, install tsx and set NODE_OPTIONS="--import tsx".`,
      { cause },
    );
  }
}

export async function configOf({ config }: GlobalOptions): Promise<LineageMemoryOptions> {
  return config ? ((await loadModule(config)).default as LineageMemoryOptions) : {};
}

/** Where the database, the keys and the pins are. A folder that is named and has keys goes before MEMLINEAGE_SECRET. */
function placeOf({ store, path, pins }: GlobalOptions, config: LineageMemoryOptions = {}): LineageMemoryOptions {
  if (!store)
    throw new LineageError("INVALID_OPTION", "Name the store with --store <folder or URL>, or in MEMLINEAGE_STORE.");
  const place = /^postgres(ql)?:\/\//.test(store) ? { url: store, ...(path && { path }) } : { path: store };
  const secret =
    place.path && hasKeys(join(place.path, "keys")) ? undefined : (config.secret ?? process.env.MEMLINEAGE_SECRET);
  const pinned = pins === "none" ? false : pins || config.pins;
  return {
    ...place,
    ...(secret && { secret }),
    ...(config.signer && { signer: config.signer }),
    ...(pinned !== undefined && { pins: pinned }),
  };
}

/** The store's own messages know nothing of commands and flags. */
function withFlagAdvice(error: unknown, { url, path, secret }: LineageMemoryOptions): unknown {
  if (!(error instanceof LineageError)) return error;
  const advised = (advice: string): LineageError =>
    new LineageError(error.code, `${error.message} ${advice}`, { cause: error });
  if (isNoStore(error)) return advised("Only `import --create` and `restore` make a store.");
  const usesDefaultFolder = url && !path && !secret;
  if (usesDefaultFolder && (error.code === "MISSING_KEY" || error.code === "WRONG_KEY"))
    return advised("If the keys are elsewhere, give the store's `path` option as --path, or set MEMLINEAGE_SECRET.");
  return error;
}

/** Only `create` may make a store: the others first check, read-only, that there is one. */
export async function openStore(
  options: GlobalOptions,
  access: Access,
  note?: (problem: Problem) => void,
): Promise<LineageMemory> {
  const config = await configOf(options);
  const place = placeOf(options, config);
  const onProblem = (problem: Problem): void => {
    tell(problem.index === undefined ? problem.message : `Withheld: ${problem.message}`);
    note?.(problem);
  };
  if (access !== "create") {
    const reader = new LineageMemory({ ...place, readOnly: true, onProblem });
    await engineOf(reader)
      .log()
      .catch((error: unknown) => Promise.reject(withFlagAdvice(error, place)));
    if (access === "read") return reader;
    await reader.close();
  }
  const { secret, ...rest } = config ?? {};
  return new LineageMemory({ ...rest, ...place, onProblem });
}

export async function tenantsOf(memory: LineageMemory): Promise<string[]> {
  const log = await engineOf(memory).log();
  return [...new Set([...(await log.storage.reader.tenants(10_000)), ...(await log.heads.tenants())])].sort();
}

/** A mistyped or missing tenant must not look like an empty one. */
async function chooseTenant(memory: LineageMemory, given: string | undefined, access: Access): Promise<string> {
  const tenants = await tenantsOf(memory);
  if (access === "create" || tenants.length === 0) return given ?? DEFAULT_TENANT;
  const chosen = given ?? (tenants.length === 1 ? tenants[0]! : undefined);
  if (chosen !== undefined && tenants.includes(chosen)) return chosen;
  throw new LineageError(
    "INVALID_OPTION",
    `Name one of the store's tenants with --tenant: ${tenants.slice(0, 20).join(", ")}.`,
  );
}

/** Runs a command on the whole store, prints its result, and closes the store. */
export async function onStore(
  command: Command,
  access: Access,
  work: (memory: LineageMemory) => Promise<Result>,
): Promise<void> {
  const options = command.optsWithGlobals<GlobalOptions>();
  const memory = await openStore(options, access);
  print(await work(memory).finally(() => memory.close()), options.json);
}

export function onTenant(command: Command, access: Access, work: (opened: Opened) => Promise<Result>): Promise<void> {
  const { tenant } = command.optsWithGlobals<GlobalOptions>();
  return onStore(command, access, async (memory) =>
    work({ memory, tenant: await chooseTenant(memory, tenant, access) }),
  );
}

export function report(command: Command, result: Result): void {
  print(result, command.optsWithGlobals<GlobalOptions>().json);
}

export function look<T>({ memory, tenant }: Opened, read: (view: View) => Promise<T>): Promise<T> {
  return engineOf(memory).operate((log) => log.read(tenant, read));
}

/** By an id, its short form, or any unique start of either. */
export function find(opened: Opened, given: string): Promise<Logged> {
  const start = given.trim().toLowerCase();
  return look(opened, async (view) => {
    const idPrefix = start.startsWith(ID_START) ? start : ID_START + start;
    const rows = /^[a-z2-7]+$/.test(start) ? await view.reader.entries(opened.tenant, { idPrefix, limit: 2 }) : [];
    if (rows.length !== 1) {
      const fault = rows.length
        ? "starts more than one id. Give more of it"
        : "starts no id in this tenant. `memlineage log` lists them";
      throw new LineageError("INVALID_INPUT", `"${given}" ${fault}.`);
    }
    const [logged] = await view.verify(rows);
    if (logged) return logged;
    throw new LineageError("TAMPERED", "That entry fails verification. Run `memlineage verify`.");
  });
}

export function count(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

/** "01/02" is ambiguous, so only ISO dates are taken. With no zone they are UTC, as all output is. */
export function time(text: string): Date {
  const [, amount, unit] = /^(\d+)([mhd])$/.exec(text) ?? [];
  if (unit) return new Date(Date.now() - Number(amount) * { m: 60_000, h: 3_600_000, d: 86_400_000 }[unit]!);
  const date = new Date(/^\d{4}-\d\d-\d\d[T ][\d:.]+$/.test(text) ? `${text}Z` : text);
  if (/^\d{4}-\d\d-\d\d/.test(text) && !Number.isNaN(Number(date))) return date;
  throw new InvalidArgumentError("Give an ISO time such as 2026-03-01T22:00, or an age such as 30m, 12h or 7d.");
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  memlineage ${line}`).join("\n")}`;
}
