// A stamp says what a message was when it was first seen. It travels in the message's `response_metadata`, so it
// outlives trimming, checkpoints and processes, and costs no write. Its MAC ties it to the message's text.
import { timingSafeEqual } from "node:crypto";
import type { BaseMessage } from "@langchain/core/messages";
import type { Carried } from "../src/ledger/entry/content.js";
import type { Keyring } from "../src/ledger/keys/keyring.js";
import type { Label } from "../src/ledger/entry/label.js";
import { isRecord, parseIfJson } from "../src/text/json.js";
import { digestOf } from "../bridge/messages.js";

const FIELD = "memlineage";

export type Stamp = { readonly user: string | null; readonly time: number; readonly cites?: readonly string[] } & (
  | { readonly kind: "user"; readonly request: string }
  | { readonly kind: "operator" }
  | { readonly kind: "tool"; readonly name: string; readonly vouching?: { args: unknown; cleanCall: boolean } }
  | {
      readonly kind: "derived";
      readonly label: Label;
      readonly carried?: Carried;
      readonly request?: string;
      /** Digests of the system prompts known to be the operator's alone. */
      readonly prompts?: readonly string[];
    }
);

/** The stamp as written, unchecked. */
export function stampText(message: BaseMessage): string | undefined {
  const text = (message.response_metadata as Record<string, unknown> | undefined)?.[FIELD];
  return typeof text === "string" ? text : undefined;
}

export function claimsToBeUsers(message: BaseMessage): boolean {
  const claim = parseIfJson(stampText(message)?.slice(22) ?? "");
  return isRecord(claim) && claim.kind === "user";
}

function macOf(keys: Keyring, tenant: string, message: BaseMessage, json: string): string {
  return keys.mac("stamp", tenant, digestOf(message), json).subarray(0, 16).toString("base64url");
}

export function writeStamp(keys: Keyring, tenant: string, message: BaseMessage, stamp: Stamp): void {
  const json = JSON.stringify(stamp);
  setStampText(message, macOf(keys, tenant, message, json) + json);
}

export function setStampText(message: BaseMessage, text: string): void {
  const metadata = (message.response_metadata ??= {});
  Reflect.set(metadata, FIELD, text);
  // A checkpointer saves only the fields that the constructor was given.
  Reflect.set(message.lc_kwargs, "response_metadata", metadata);
}

export function readStamp(keys: Keyring, tenant: string, message: BaseMessage): Stamp | undefined {
  const text = stampText(message) ?? "";
  const [mac, json] = [Buffer.from(text.slice(0, 22)), text.slice(22)];
  const genuine = mac.length === 22 && timingSafeEqual(mac, Buffer.from(macOf(keys, tenant, message, json)));
  return genuine ? (JSON.parse(json) as Stamp) : undefined;
}
