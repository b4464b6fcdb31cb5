import { z } from "zod";
import { toPem } from "../../ledger/keys/key-folder.js";
import { acceptFailover, type Loss } from "../../ledger/log/failover.js";
import { storageError } from "../../ledger/storage/sql.js";
import { checked } from "../../options.js";
import { toScope } from "../../scope.js";
import type { Host } from "../../session/host.js";
import { importMemories, type ImportOptions, type ImportProgress } from "../import/import.js";
import type { SourceStore } from "../import/sources.js";
import { forTenant, TENANT } from "../tenant.js";
import { backup } from "./backup.js";
import { writeBundle } from "./bundle.js";
import { restore } from "./restore.js";

const PATH = z.string().min(1);
const FAILOVER = TENANT.extend({
  reason: z.string().max(10_000).optional(),
  dryRun: z.boolean().optional(),
  retiredKey: z.boolean().optional(),
});
const typed = (error: unknown): never => {
  throw storageError(error);
};

/** Moving memories in and out. All of it works beside a running agent. */
export class Transfer {
  readonly #host: Host;

  /** @internal */
  constructor(host: Host) {
    this.#host = host;
  }

  /** Imports from another store, or from a file of JSON or JSON Lines. Untrusted, unless you say `trusted`. */
  import(from: string | SourceStore, options: ImportOptions = {}): Promise<ImportProgress> {
    return importMemories(this.#host, from, options);
  }

  /** Writes a tenant's entries, or one user's, as a bundle for `verifyBundle`. Returns how many. */
  async export(file: string, options: { tenant?: string; user?: string } = {}): Promise<number> {
    const [schema, path] = [TENANT.extend({ user: z.string().optional() }), checked(PATH, file, "export")];
    return forTenant(this.#host, [schema, options, "export"], (log, tenant, { user }) =>
      writeBundle(log, tenant, path, user),
    );
  }

  /** The public key of the root that signs now, in PEM. */
  publicKey(): Promise<string> {
    return this.#host.operate(async ({ keys }) => {
      keys.refresh();
      return toPem(keys.rootPublicKey);
    });
  }

  /**
   * Writes every tenant's log, or that of `tenant`, and the private keys, to a new folder. A tenant whose log is refused
   * is left out, and reported to `onProblem`. Returns the number of entries.
   */
  async backup(folder: string, options: { tenant?: string } = {}): Promise<number> {
    const path = checked(PATH, folder, "backup");
    const { tenant } = checked(TENANT, options, "backup");
    return this.#host.operate((log) => backup(log, this.#host.location, path, tenant)).catch(typed);
  }

  /**
   * Fills a new store from a backup, or brings one that lost entries up to it: for every tenant, or for `tenant`.
   * Returns how many entries it appended.
   */
  async restore(folder: string, options: { tenant?: string } = {}): Promise<number> {
    const path = checked(PATH, folder, "restore");
    const { tenant } = checked(TENANT, options, "restore");
    const { location, rules } = this.#host;
    return this.#host
      .operateApart((step) => restore(location, path, { embed: rules.embed, step }, tenant))
      .catch(typed);
  }

  /**
   * Accepts that the database has lost its latest commits, for each tenant whose log is refused for that, or for
   * `tenant`. It is logged, and other hosts follow it. Whatever those commits deleted or revoked stands again.
   * A log that a retired root key signed may be a thief's. Without `retiredKey` it stays refused, and this throws once
   * the other tenants are accepted.
   */
  async acceptFailover(
    options: { tenant?: string; reason?: string; dryRun?: boolean; retiredKey?: boolean } = {},
  ): Promise<Loss[]> {
    const { tenant, ...rest } = checked(FAILOVER, options, "acceptFailover");
    const only = tenant === undefined ? undefined : toScope({ tenant }).tenant;
    return this.#host.operate((log) => acceptFailover(log, { ...rest, tenant: only })).catch(typed);
  }
}
