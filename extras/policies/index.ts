/**
 * Ready policies for tools that many agents have.
 *
 * @module memlineage/policies
 */
export type { ReadyPolicy } from "./ready-policy.js";
