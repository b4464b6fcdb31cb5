import { bury } from "../../src/memories/delete.js";
import { toEndorsement, type Endorsement } from "../../src/records/endorsements.js";
import type { Engine } from "../engine/engine.js";
import { forTenant, TENANT } from "../engine/feature.js";
import { list, type LogQuery } from "./records.js";

/** The values that users approved with "always". */
export class Endorsements {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async list(query: LogQuery = {}): Promise<Endorsement[]> {
    return (await list(this.#engine, "endorsement", query, "standing")).map(toEndorsement);
  }

  /** Returns false if no such endorsement stands. */
  revoke(id: string, options: { tenant?: string } = {}): Promise<boolean> {
    return forTenant(this.#engine, [TENANT, options, "endorsements.revoke"], (log, tenant) =>
      log.write(tenant, async (draft) => {
        const [logged] = await draft.view.byIds([String(id)]);
        if (logged?.entry.kind !== "endorsement" || !(await draft.stands(logged))) return false;
        await bury(draft, logged.entry, logged, "operator");
        return true;
      }),
    );
  }
}
