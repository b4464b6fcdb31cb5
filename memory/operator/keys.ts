import { base64 } from "../../src/bytes.js";
import { LineageError } from "../../src/errors.js";
import type { Label } from "../../src/ledger/entry/label.js";
import type { Draft } from "../../src/ledger/log/draft.js";
import { bury } from "../../src/memories/delete.js";
import { newestFirst } from "../../src/ledger/view/newest-first.js";
import type { Engine } from "../engine/engine.js";
import { forTenant, TENANT } from "../engine/feature.js";
import { runUndo, type ImpactReport, type UndoOptions } from "./lineage.js";

/** A principal's key in one tenant. */
export interface KeyRecord {
  /** The id of its certificate. */
  readonly id: string;
  readonly principal: string;
  readonly bestLabel: Label;
  /** In base64. */
  readonly publicKey: string;
  readonly time: Date;
  /** False once rotated or revoked. */
  readonly active: boolean;
}

/** The principal's next write gets a new key, on every host. */
async function retireKey(draft: Draft, id: string): Promise<void> {
  const [certificate] = await draft.view.byIds([String(id)]);
  if (!certificate?.entry.grant)
    throw new LineageError("INVALID_INPUT", "This tenant has no key with that id. See keys.list().");
  if (await draft.stands(certificate)) await bury(draft, certificate.entry, certificate, "operator");
}

/** The keys of the operator, the agent, and each user, source and reviewer. */
export class Keys {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  list(options: { tenant?: string } = {}): Promise<KeyRecord[]> {
    return forTenant(this.#engine, [TENANT, options, "keys.list"], (log, tenant) =>
      log.read(tenant, async (view) => {
        const keys: KeyRecord[] = [];
        for await (const logged of newestFirst(view, "certificate")) {
          const { publicKey, ...grant } = logged.entry.grant!;
          keys.push({
            id: logged.id,
            ...grant,
            publicKey: base64(publicKey),
            time: new Date(logged.entry.time),
            active: await view.stands(logged),
          });
        }
        return keys;
      }),
    );
  }

  /** Retires a key. What it signed stays valid. */
  rotate(id: string, options: { tenant?: string } = {}): Promise<void> {
    return forTenant(this.#engine, [TENANT, options, "keys.rotate"], (log, tenant) =>
      log.write(tenant, (draft) => retireKey(draft, id)),
    );
  }

  /** Retires a key, and revokes what it signed, or what it signed `since`, with all that descends from that. */
  revoke(id: string, { since, ...options }: UndoOptions & { since?: Date } = {}): Promise<ImpactReport> {
    return runUndo(
      this.#engine,
      { suspect: { key: id, since }, mode: "revoke", also: (draft) => retireKey(draft, id) },
      options,
    );
  }
}
