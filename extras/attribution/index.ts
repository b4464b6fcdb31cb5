/**
 * Finer attribution than coarse. `docs/reference.md` says what it buys, and what it risks.
 *
 * @module memlineage/attribution
 */
export type { ChatModel } from "../../memory/ask-model.js";
export type { Attributor } from "../../src/trust/attribution.js";
export { AttnAttr } from "./attention/attn-attr.js";
export { LmSelfEval } from "./lm-self-eval.js";
