// The store that the viewer shows. Reading uses the public key alone; the private keys are opened only to act.
import { LRUCache } from "lru-cache";
import { engineOf } from "../../../memory/engine.js";
import type { LineageMemory } from "../../../memory/lineage-memory.js";
import { LineageError } from "../../../src/errors.js";
import { loadKeys } from "../../../src/ledger/keys/key-folder.js";
import { lastingKeys } from "../../../src/ledger/open.js";
import type { View } from "../../../src/ledger/view/view.js";
import { Catalogue } from "../../../src/operate/monitor/catalogue.js";
import { look, openStore, type GlobalOptions } from "../../io/store.js";
import { readPolicy, type PolicyFile } from "../../policy/file.js";
import { Health } from "./health.js";

const TENANTS_KEPT = 8;
const READ_ONLY =
  "This viewer can only read, as it has no private key. To act, open it on a host that has the store's keys.";

/** One tenant's log, with a catalogue of it that is up to date. */
export interface Reading {
  readonly view: View;
  readonly catalogue: Catalogue;
  readonly now: number;
}

export interface Viewed {
  readonly memory: LineageMemory;
  readonly health: Health;
  /** The policy that `--policy` named. */
  readonly policy: PolicyFile | undefined;
  /** False where the store's private keys are not at hand, so that no action could be signed. */
  readonly canAct: boolean;
  /** The memory whose settings a revocation will follow, so that its preview follows the same. */
  planner(): Promise<LineageMemory>;
  writable(): Promise<LineageMemory>;
  read<T>(tenant: string, work: (reading: Reading) => Promise<T>): Promise<T>;
}

async function hasPrivateKeys(memory: LineageMemory): Promise<boolean> {
  const { location } = engineOf(memory);
  try {
    loadKeys(await lastingKeys(location), location.signer);
    return true;
  } catch {
    return false;
  }
}

export async function openViewed(options: GlobalOptions, policyFile: string | undefined): Promise<Viewed> {
  const policy = policyFile === undefined ? undefined : await readPolicy(policyFile);
  const catalogues = new LRUCache<string, Catalogue>({ max: TENANTS_KEPT });
  const health = new Health(() => catalogues.clear());
  const memory = await openStore(options, "read", (problem) => health.note(problem));
  let writer: Promise<LineageMemory> | undefined;

  const canAct = await hasPrivateKeys(memory);

  function writable(): Promise<LineageMemory> {
    if (!canAct) return Promise.reject(new LineageError("MISSING_KEY", READ_ONLY));
    writer ??= openStore(options, "write", (problem) => health.note(problem)).catch((error: unknown) => {
      writer = undefined;
      throw error;
    });
    return writer;
  }

  async function read<T>(tenant: string, work: (reading: Reading) => Promise<T>): Promise<T> {
    const log = await engineOf(memory).log();
    const branch = await look({ memory, tenant }, async (view) => view.branch);
    const catalogue = catalogues.get(branch) ?? new Catalogue(log, tenant);
    catalogues.set(branch, catalogue);
    await catalogue.update();
    return look({ memory, tenant }, (view) => work({ view, catalogue, now: log.now() }));
  }

  return {
    memory,
    health,
    policy,
    canAct,
    writable,
    read,
    planner: async () => (options.config && canAct ? writable() : memory),
  };
}
