// What every ready policy is.
import type { Sources } from "../src/trust/sources.js";
import type { GateTable } from "./table.js";

/**
 * Plain data, which you can read, spread and override.
 *
 * @example
 * const memory = new LineageMemory({ sources: policy.sources });
 * lineageMiddleware({ memory, gate: { ...policy.gate, deploy: {} } });
 */
export interface ReadyPolicy {
  /** For `lineageMiddleware`. */
  gate: GateTable;
  /** For `LineageMemory`. */
  sources: Sources;
}
