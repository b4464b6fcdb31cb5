import type { BaseStore } from "@langchain/langgraph";
import { z } from "zod";
import { publicKeyFromRaw } from "../../src/ledger/keys/ed25519.js";
import { checked } from "../../src/options.js";
import { storageError } from "../../src/storage/sql.js";
import { backup, restore } from "../../src/operate/transfer/backup.js";
import { writeBundle } from "../../src/operate/transfer/bundle.js";
import { TENANT } from "../engine/feature.js";
import type { Engine } from "../engine/engine.js";
import { importMemories, type ImportOptions, type ImportProgress } from "./import.js";

const PATH = z.string().min(1);
const typed = (error: unknown): never => {
  throw storageError(error);
};

/** Moving memories in and out. All of it works beside a running agent. */
export class Transfer {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Imports from another store, or from a file of JSON or JSON Lines. Untrusted, unless you say `trusted`. */
  import(from: string | BaseStore, options: ImportOptions = {}): Promise<ImportProgress> {
    return importMemories(this.#engine, from, options);
  }

  /** Writes a tenant's entries, or one user's, as a bundle for `verifyBundle`. Returns how many. */
  async export(file: string, options: { tenant?: string; user?: string } = {}): Promise<number> {
    const { user, tenant: named } = checked(TENANT.extend({ user: z.string().optional() }), options, "export");
    const [{ tenant }, path] = [this.#engine.statedScope({ tenant: named }), checked(PATH, file, "export")];
    return this.#engine.operate((log) => writeBundle(log, tenant, path, user));
  }

  /** The root's public key, in PEM. */
  publicKey(): Promise<string> {
    return this.#engine.operate(async ({ keys }) => {
      return publicKeyFromRaw(keys.rootPublicKey).export({ format: "pem", type: "spki" }).toString();
    });
  }

  /** Writes every tenant's log, and the private keys, to a new folder. Returns the number of entries. */
  async backup(folder: string): Promise<number> {
    const path = checked(PATH, folder, "backup");
    return this.#engine.operate((log) => backup(log, this.#engine.location, path)).catch(typed);
  }

  /** Fills a new store from a backup, or brings one that lost entries up to it. Returns how many it appended. */
  async restore(folder: string): Promise<number> {
    return restore(this.#engine.location, checked(PATH, folder, "restore"), this.#engine.rules.embed).catch(typed);
  }
}
