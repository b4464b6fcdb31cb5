// All the keys of a store in one line of text, for a host that has no disk. The line is either random, and the keys
// are derived from it, or a keys folder that was packed into it.
import { hkdfSync, randomBytes } from "node:crypto";
import { z } from "zod";
import { within } from "../../deadline.js";
import { LineageError, messageOf } from "../../errors.js";
import type { Signer } from "./ed25519.js";
import { firstKeyFiles, isKeyFile, keyFilesInUse, type KeyTexts } from "./key-folder.js";

/** The secret itself, or a function that fetches it. */
export type Secret = string | (() => string | Promise<string>);

const PACKED = "memlineage-keys.";
const FILES = z.record(z.string().refine(isKeyFile), z.string());
const MAKE_ONE = "Make one with `npx memlineage secret new`.";

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

export function packKeys(folder: string): string {
  return PACKED + Buffer.from(JSON.stringify(Object.fromEntries(keyFilesInUse(folder)))).toString("base64url");
}

/** The key files that a secret stands for. With a `signer`, a random secret gives no root key. */
export async function keysOfSecret(secret: Secret, signer: Signer | undefined, timeoutMs: number): Promise<KeyTexts> {
  const text = unquoted(await fetched(secret, timeoutMs));
  if (!text) {
    const fix = `Set it in this host's environment. If the store is new: ${MAKE_ONE}`;
    throw new LineageError("MISSING_KEY", `The \`secret\` option is empty or undefined. ${fix}`);
  }
  if (text.startsWith(PACKED)) return unpacked(text);
  // This cannot tell that a secret is random. It catches passwords, placeholders and secrets that were cut short.
  const isLongEnough = /^[\da-f]+$/i.test(text) ? text.length >= 64 : text.length >= 43;
  if (!isLongEnough || !/^[\w+/-]+={0,2}$/.test(text) || new Set(text).size < 10) {
    throw new LineageError("WRONG_KEY", `The \`secret\` is not 32 or more random bytes in hex or base64. ${MAKE_ONE}`);
  }
  const derived = (purpose: string): Uint8Array =>
    new Uint8Array(hkdfSync("sha256", text, "memlineage/secret/v1", purpose, 32));
  return firstKeyFiles(signer ?? derived("root"), derived("principals"));
}

/** A dashboard or a shell may keep the quotes and the line end that a secret was pasted with. */
function unquoted(text: string): string {
  return text.trim().replace(/^(["'])(.*)\1$/s, "$2");
}

async function fetched(secret: Secret, timeoutMs: number): Promise<string> {
  if (typeof secret === "string") return secret;
  const ask = async (): Promise<unknown> => {
    try {
      return await secret();
    } catch (cause) {
      const message = `The \`secret\` function failed: ${messageOf(cause)}. Fix that, and try again.`;
      throw new LineageError("MISSING_KEY", message, { cause });
    }
  };
  const text = (await within(timeoutMs, "signer", ask())) ?? "";
  if (typeof text === "string") return text;
  throw new LineageError("INVALID_OPTION", "The `secret` function must return the secret as a string.");
}

function unpacked(text: string): KeyTexts {
  try {
    const files: unknown = JSON.parse(Buffer.from(text.slice(PACKED.length), "base64url").toString());
    return new Map(Object.entries(FILES.parse(files)));
  } catch {
    // The parser's error is dropped, as it would quote the keys.
    throw new LineageError("WRONG_KEY", "The `secret` is cut short or damaged. Run `memlineage secret pack` again.");
  }
}
