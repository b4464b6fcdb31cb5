// The latest checkpoint of each tenant, kept outside the database so that a rollback or a fork shows.
import { closeSync, constants, mkdirSync, openSync, readFileSync, readdirSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { hex, sha256 } from "../../bytes.js";
import { codeOf } from "../../errors.js";
import { storageError } from "../../storage/sql.js";
import { tenantOf } from "./checkpoint.js";

const sizeIn = (note: string): number => Number(note.split("\n")[1] ?? 0);
const buffer = Buffer.alloc(8192);

function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw storageError(error);
  }
}

const noteIn = (file: number): string => buffer.toString("utf8", 0, readSync(file, buffer, 0, buffer.length, 0));

export class Pins {
  readonly #paths = new LRUCache<string, string>({
    max: 1000,
    memoMethod: (tenant) => join(this.folder, `${hex(sha256(tenant)).slice(0, 32)}.checkpoint`),
  });

  constructor(
    private readonly folder: string,
    private readonly readOnly: boolean,
  ) {}

  pathOf(tenant: string): string {
    return this.#paths.memo(tenant);
  }

  /** An empty file is a crash before the first pin, and counts as none. */
  read(tenant: string): string | undefined {
    return ifPresent(() => {
      const file = openSync(this.pathOf(tenant), constants.O_RDONLY);
      try {
        return noteIn(file) || undefined;
      } finally {
        closeSync(file);
      }
    });
  }

  /**
   * Pins follow the commit, so a crash leaves one behind the log, which is harmless, and never ahead of it.
   * A note never shrinks, so one write in place replaces it whole, and needs no new block on a full disk.
   */
  write(tenant: string, note: string): void {
    if (this.readOnly) return;
    const open = (): number => openSync(this.pathOf(tenant), constants.O_RDWR | constants.O_CREAT, 0o600);
    let file = ifPresent(open);
    if (file === undefined) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    file ??= open();
    try {
      if (sizeIn(noteIn(file)) < sizeIn(note)) writeSync(file, note, 0);
    } finally {
      closeSync(file);
    }
  }

  tenants(): string[] {
    return (ifPresent(() => readdirSync(this.folder)) ?? [])
      .filter((name) => name.endsWith(".checkpoint"))
      .flatMap((name) => tenantOf(readFileSync(join(this.folder, name), "utf8")) ?? []);
  }
}
