// Stores on disk, and what an operator or an accident does to their folders.
import { generateKeyPairSync, sign } from "node:crypto";
import { copyFileSync, cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { verifyBundle } from "memlineage";
import * as w from "./world.js";

export const of = (memory, tenant_id = "default") => memory.for({ configurable: { tenant_id } });
export const put = (memory, tenant, key) => of(memory, tenant).put(["n"], key, { key });
export const keysIn = async (memory, tenant = "default") =>
  (await of(memory, tenant).search(["n"], { limit: 1000 })).map(({ key }) => key);

/** Opens a store that logs no reads, and keeps the problems that it reports. */
export function opened(options) {
  const problems = [];
  const memory = w.open({ auditReads: false, onProblem: (problem) => problems.push(problem), ...options });
  return Object.assign(memory, { problems });
}

export async function using(options, work) {
  const memory = opened(options);
  try {
    return await work(memory);
  } finally {
    await memory.close();
  }
}

/** A new folder with copies of these parts of a store's, or of all of it. */
export function copyOf(path, ...parts) {
  const copy = w.folder();
  for (const part of parts.length ? parts : readdirSync(path)) {
    cpSync(join(path, part), join(copy, part), { recursive: true });
  }
  return copy;
}

export const copyDatabase = (from, to) => copyFileSync(join(from, "memory.db"), join(to, "memory.db"));

export function newSigner() {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  return {
    publicKey: Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url"),
    sign: async (message) => sign(null, message, privateKey),
  };
}

export async function exported(memory) {
  const file = join(w.folder(), "bundle.jsonl");
  await memory.transfer.export(file, { tenant: "a" });
  return file;
}
export const passes = async (file, key) => (await verifyBundle(file, key)).ok;

/** "hurt" loses one entry, "new" loses all, and "fine" loses none. */
export async function failedOver() {
  const path = w.folder();
  await using({ path }, (memory) => Promise.all(["hurt", "fine"].map((tenant) => put(memory, tenant, "kept"))));
  const replica = copyOf(path);
  await using({ path }, (memory) => Promise.all(["hurt", "new"].map((tenant) => put(memory, tenant, "lost"))));
  const primary = copyOf(path);
  copyDatabase(replica, path);
  return { path, replica, primary };
}
