// `memlineage/attribution`: finer attribution than coarse. `docs/attribution.md` says what it buys, and what it risks.
export { AttnAttr } from "./attention/attn-attr.js";
export { LmSelfEval } from "./lm-self-eval.js";
