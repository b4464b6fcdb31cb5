import { randomBytes } from "node:crypto";
import { appendFileSync, closeSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { symlinkSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { verifyBundle } from "memlineage";
import { rawSql } from "../support/raw.js";
import { keysIn, opened, put, using } from "../support/stores.js";
import * as w from "../support/world.js";

const pinOf = (path) => join(path, "checkpoints", readdirSync(join(path, "checkpoints"))[0]);
const noteOf = async (memory) => (await memory.audit.checkpoint()).checkpoint;
const cosigned = (note, name = "witness.example") => `${note}— ${name} ${randomBytes(76).toString("base64")}\n`;

test("a process that wakes up with a shorter note cannot tear the pin", async () => {
  const path = w.folder();
  const memory = opened({ path });
  for (const key of "abcdefgh") await put(memory, "default", key);
  const [atNine, sleeper] = [await noteOf(memory), openSync(pinOf(path), "r+")];
  await put(memory, "default", "i");
  writeSync(sleeper, atNine, 0);
  closeSync(sleeper);
  const pinned = readFileSync(pinOf(path), "utf8");
  expect([atNine.split("\n")[1], pinned.split("\n")[1], pinned]).toEqual(["9", "10", await noteOf(memory)]);
  expect(readdirSync(join(path, "checkpoints"))).toHaveLength(1);
});

test.each([
  ["an extra line end", (note) => `${note}\n`],
  ["CRLF", (note) => note.replaceAll("\n", "\r\n")],
  ["a witness's signature", cosigned],
])("a pin with %s still counts, and follows the next commit", async (_, change) => {
  const path = w.folder();
  await using({ path }, (memory) => put(memory, "default", "a"));
  writeFileSync(pinOf(path), change(readFileSync(pinOf(path), "utf8")));
  const memory = opened({ path });
  expect(await keysIn(memory)).toEqual(["a"]);
  await put(memory, "default", "b");
  const note = await noteOf(memory);
  expect(readFileSync(pinOf(path), "utf8")).toBe(note);
  await memory.close();
  writeFileSync(pinOf(path), change(note));
  rmSync(join(path, "memory.db"));
  await expect(keysIn(opened({ path }))).rejects.toMatchObject(w.code("ROLLED_BACK"));
});

test("a write whose pin cannot be written resolves, and the pin is named until it is mended", async () => {
  const path = w.folder();
  const memory = opened({ path });
  await put(memory, "default", "a");
  const written = [];
  memory.events.on("write", (event) => written.push(event));
  // As a volume that is not mounted. File modes would not stop root.
  rmSync(join(path, "checkpoints"), { recursive: true });
  symlinkSync(join(path, "volume/pins"), join(path, "checkpoints"));
  for (const key of "bc") await put(memory, "default", key);
  expect([await keysIn(memory), written.length]).toEqual([["a", "b", "c"], 2]);
  expect([memory.problems, (await memory.verify()).problems]).toMatchObject([[{ code: "PIN" }], [{ code: "PIN" }]]);
  mkdirSync(join(path, "volume/pins"), { recursive: true });
  expect([(await memory.verify()).ok, readFileSync(pinOf(path), "utf8")]).toEqual([true, await noteOf(memory)]);
});

test("signatures by others are ignored wherever a checkpoint is read, and stand in for none of ours", async () => {
  const [path, file] = [w.folder(), join(w.folder(), "bundle.jsonl")];
  const memory = opened({ path });
  await put(memory, "default", "a");
  const note = await noteOf(memory);
  const [text, ours] = note.split("\n\n");
  rawSql(path, "UPDATE memlineage_heads SET checkpoint = ?", cosigned(note));
  await memory.transfer.export(file);
  expect((await verifyBundle(file, await memory.transfer.publicKey())).ok).toBe(true);
  await put(memory, "default", "b");
  // A key with our name and another id is another key.
  for (const since of [cosigned(note), cosigned(`${text}\n\n`) + ours, cosigned(note, text.split("\n")[0])]) {
    expect((await memory.audit.checkpoint({ since })).proof).toHaveLength(1);
  }
  for (const since of [cosigned(`${text}\n\n`), cosigned(note.replace("\n2\n", "\n1\n")), `${note}stray text\n`]) {
    await expect(memory.audit.checkpoint({ since })).rejects.toMatchObject(w.code("INVALID_INPUT"));
  }
  appendFileSync(pinOf(path), "stray text\n");
  await expect(keysIn(memory)).rejects.toMatchObject(w.code("TAMPERED"));
});
