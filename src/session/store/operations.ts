// The four operations of a BaseStore.
import { z } from "zod";
import { LineageError } from "../../errors.js";
import type { Log } from "../../ledger/log/log.js";
import type { Ranking } from "../../ledger/storage/port.js";
import { checked } from "../../options.js";
import { isRecord } from "../../values/text/json.js";
import type { Host } from "../host.js";
import { compileFilter } from "../memories/filter.js";
import { NAMESPACE } from "../memories/namespaces.js";
import { getMemory, isAnothers, listNamespaces, searchMemories, type Found } from "../memories/read.js";
import { toStored } from "../memories/value.js";
import { checkAddress } from "../memories/write.js";
import { MINUTES } from "../options.js";
import type { Caller } from "./caller.js";
import { hybridQueryFor, searchHybrid } from "./hybrid.js";
import { rankingFor } from "./ranking.js";

const COUNT = z.int().min(0);
const ADDRESS = { namespace: NAMESPACE, key: z.string() };
const VALUE = z.custom<Record<string, unknown> | null>(
  (value) => value !== undefined,
  "expected an object, or null to delete",
);
/** An item that was read may be spread into an operation. These fields of it ask for nothing. */
const OF_AN_ITEM = Object.fromEntries(
  ["createdAt", "updatedAt", "provenance", "score"].map((name) => [name, z.unknown().optional()]),
);
const GET = z.strictObject({ ...ADDRESS, refreshTtl: z.boolean().nullish() });
const PUT = z.strictObject({
  ...OF_AN_ITEM,
  ...ADDRESS,
  value: VALUE,
  index: z.union([z.literal(false), z.array(z.string())]).nullish(),
  // PostgresStore takes it in `options`, and LangGraph's server beside the value.
  ttl: MINUTES.nullish(),
  options: z.strictObject({ ttl: MINUTES.nullish() }).nullish(),
});
const PAGE = { limit: z.union([COUNT, z.literal(Infinity)]).optional(), offset: COUNT.optional() };
const SEARCH = z.strictObject({
  namespacePrefix: NAMESPACE,
  filter: z.record(z.string(), z.unknown()).nullish(),
  query: z.string().nullish(),
  refreshTtl: z.boolean().nullish(),
  mode: z.enum(["auto", "text", "vector", "hybrid"]).optional(),
  vectorWeight: z.number().min(0).max(1).optional(),
  distanceMetric: z.literal("cosine").optional(),
  similarityThreshold: z.number().min(0).max(1).optional(),
  ...PAGE,
});
const LIST = z.strictObject({
  matchConditions: z.array(z.object({ matchType: z.enum(["prefix", "suffix"]), path: NAMESPACE })).optional(),
  maxDepth: z.int().min(1).optional(),
  ...PAGE,
});

interface Planned {
  /** The slot that it changes, if it is a write. */
  readonly writes?: string;
  /** The namespace that it names. */
  readonly namespace: readonly string[];
  run(log: Log, caller: Caller): Promise<unknown>;
}

/**
 * Checks every operation, and copies its value, before any runs: a bad batch changes nothing. As in InMemoryStore,
 * the reads of a batch do not see its writes.
 */
export function planBatch(host: Host, operations: readonly object[]): (caller: Caller, log: Log) => Promise<unknown[]> {
  const steps = operations.map((operation) => plan(host, operation));
  const writes = new Map(steps.flatMap((step) => (step.writes ? [[step.writes, step] as const] : [])));
  return async (caller, log) => {
    for (const { namespace } of steps) caller.checkOpen(namespace);
    const results = await Promise.all(steps.map((step) => (step.writes ? null : step.run(log, caller))));
    await Promise.all([...writes.values()].map((step) => step.run(log, caller)));
    return results;
  };
}

function plan(host: Host, operation: object): Planned {
  const parse = <T>(schema: z.ZodType<T>, name: string): T => {
    const given = Object.entries(operation).filter(([field, value]) => value !== undefined || field === "value");
    return checked(schema, Object.fromEntries(given), name, "INVALID_INPUT");
  };
  if (!isRecord(operation)) throw new LineageError("INVALID_INPUT", "batch: each operation must be an object.");
  if ("namespacePrefix" in operation) return planSearch(host, parse(SEARCH, "search"));
  if ("value" in operation) return planPut(parse(PUT, "put"));
  if (!("key" in operation)) return planList(parse(LIST, "listNamespaces"));
  const address = parse(GET, "get");
  return {
    namespace: address.namespace,
    async run(log, caller) {
      const find = async (): Promise<Found[]> => {
        const found = await getMemory(log, { namespace: address.namespace, key: address.key, scope: caller.scope });
        return found && !isAnothers(found, caller.fencedAs) ? [found] : [];
      };
      return (await caller.read(address, find, { refreshes: address.refreshTtl ?? undefined }))[0] ?? null;
    },
  };
}

function planPut(operation: z.infer<typeof PUT>): Planned {
  const { namespace, key, value: given, index } = operation;
  const ttl = operation.options?.ttl ?? operation.ttl ?? undefined;
  const writes = JSON.stringify([namespace, key]);
  if (given === null) return { writes, namespace, run: (log, caller) => caller.remove(log, { namespace, key }) };
  checkAddress(namespace, key);
  const stored = toStored(given);
  return {
    writes,
    namespace,
    async run(log, caller) {
      await caller.write(log, { namespace, key, ...stored, ttl, index: index ?? undefined });
    },
  };
}

function planSearch(host: Host, operation: z.infer<typeof SEARCH>): Planned {
  const {
    namespacePrefix,
    query,
    mode = "auto",
    similarityThreshold,
    vectorWeight,
    limit = 10,
    offset = 0,
  } = operation;
  const filter = operation.filter ? compileFilter(operation.filter) : undefined;
  const index = mode === "text" ? undefined : host.settings.index;
  const needsMeaning = mode === "vector" || mode === "hybrid";
  if (query && !index && (needsMeaning || similarityThreshold)) {
    const name = needsMeaning ? "mode" : "similarityThreshold";
    const fix = "Set the `index` option, or leave it out.";
    throw new LineageError("INVALID_INPUT", `search: "${name}" needs a search by meaning. ${fix}`);
  }
  const rankingsOf = async (text: string): Promise<Ranking[]> => {
    const ranked = await rankingFor(host, text, mode === "text" ? "text" : "auto");
    // Without embeddings InMemoryStore ignores the query. So words only order the results, unless text is asked for.
    return index || mode === "text" ? ranked : [...ranked, { by: "position" }];
  };
  return {
    namespace: namespacePrefix,
    async run(log, caller) {
      const { tenant } = caller.scope;
      const search = { ...caller.visible, prefixes: [namespacePrefix], filter, limit, offset };
      const read = (find: () => Promise<Found[]>): Promise<unknown> =>
        caller.read(operation, find, { refreshes: operation.refreshTtl ?? undefined });
      if (query && index && mode === "hybrid") {
        const hybrid = { ...(await hybridQueryFor(host, index, query)), vectorWeight, similarityThreshold };
        return read(() => searchHybrid(log, tenant, search, hybrid));
      }
      const rankings: Ranking[] = query ? await rankingsOf(query) : [{ by: "position" }];
      return read(async () => {
        const found = rankings.length ? await searchMemories(log, tenant, { ...search, rankings }) : [];
        if (!query || !index) return found.map(({ score, ...rest }) => rest);
        return similarityThreshold ? found.filter(({ score = -1 }) => score >= similarityThreshold) : found;
      });
    },
  };
}

function planList({ matchConditions = [], maxDepth, limit = Infinity, offset = 0 }: z.infer<typeof LIST>): Planned {
  const fits = (namespace: string[]): boolean =>
    matchConditions.every(({ matchType, path }) => {
      const start = matchType === "prefix" ? 0 : namespace.length - path.length;
      return (
        path.length <= namespace.length && path.every((label, i) => label === "*" || label === namespace[start + i])
      );
    });
  const choose = (namespaces: string[][]): string[][] =>
    [...new Set(namespaces.filter(fits).map((namespace) => namespace.slice(0, maxDepth).join(":")))]
      .sort((a, b) => a.localeCompare(b))
      .map((joined) => joined.split(":"));
  const prefix = matchConditions.find(({ matchType }) => matchType === "prefix")?.path ?? [];
  const fixed = prefix.includes("*") ? prefix.slice(0, prefix.indexOf("*")) : prefix;
  return {
    namespace: [],
    async run(log, caller) {
      const { scope, run, visible } = caller;
      const listed = await listNamespaces(log, scope.tenant, fixed, choose, { ...visible, limit, offset });
      const namespaces = listed.map(({ namespace }) => namespace);
      if (!run || listed.length === 0) return namespaces;
      const { session, within } = run;
      const audiences = listed.flatMap((one) => one.audiences);
      // A tainted run may have chosen these names.
      session.observe({ kind: "unseen", what: "namespaces", text: namespaces.flat().join("\n") }, within);
      if (audiences.length) session.observe({ kind: "disclosure", what: "namespaces", audiences }, within);
      return namespaces;
    },
  };
}
