/**
 * Ready policies for tools that many agents have.
 *
 * @module memlineage/policies
 */
export { CODING_EXAMPLES } from "./coding/examples.js";
export { codingPolicy, type CodingPolicyOptions } from "./coding/policy.js";
export type { ReadyPolicy } from "./ready-policy.js";
