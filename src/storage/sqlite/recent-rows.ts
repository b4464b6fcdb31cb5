// Rows that were read lately. SQLite's `data_version` changes with each commit of any other connection, so asking for
// it shows whether they are still what the file holds, and costs less than selecting them again.
import { LRUCache } from "lru-cache";
import { cacheOf } from "../../cache.js";
import { hex } from "../../bytes.js";
import type { Changes, HeadRow, Item } from "../port.js";
import { SqlReader } from "../sql-reader.js";

const keyOf = (tenant: string, slot: Uint8Array): string => hex(slot) + tenant;

export class RecentRows extends SqlReader {
  readonly #items = new LRUCache<string, Item>({
    maxSize: 4_000_000,
    sizeCalculation: ({ row }) => 1000 + (row?.bytes.length ?? 0) + (row?.content?.length ?? 0),
  });
  readonly #heads = cacheOf<HeadRow>(1000);
  #version: unknown;
  #writing = 0;
  /** Counts the writes that have begun. */
  #epoch = 0;

  override head(tenant: string): Promise<HeadRow | undefined> {
    return this.#through(this.#heads, tenant, () => super.head(tenant));
  }

  override item(tenant: string, slot: Uint8Array): Promise<Item | undefined> {
    const current = (item: Item): Item => ({
      ...item,
      checkpoint: this.#heads.get(tenant)?.checkpoint ?? item.checkpoint,
    });
    return this.#through(this.#items, keyOf(tenant, slot), () => super.item(tenant, slot), current);
  }

  /** Runs one of this connection's commits, which `data_version` does not count. */
  async writing(tenant: string, commit: () => Promise<Changes | undefined>): Promise<void> {
    this.#epoch++;
    this.#writing++;
    try {
      const changes = await commit();
      if (changes?.erased.length) this.#clear();
      for (const slot of changes?.cleared ?? []) this.#items.delete(keyOf(tenant, slot));
      if (changes) this.#heads.set(tenant, changes.head);
    } catch (error) {
      this.#clear();
      throw error;
    } finally {
      this.#writing--;
    }
  }

  async #through<Row extends object>(
    kept: LRUCache<string, Row>,
    key: string,
    select: () => Promise<Row | undefined>,
    current = (row: Row): Row => row,
  ): Promise<Row | undefined> {
    if (this.#writing) return select();
    const epoch = this.#epoch;
    const version = (await this.query("PRAGMA data_version", [], true))[0]![0];
    if (version !== this.#version) this.#clear();
    this.#version = version;
    const known = epoch === this.#epoch && kept.get(key);
    if (known) return current(known);
    const row = await select();
    if (row && epoch === this.#epoch && version === this.#version) kept.set(key, row);
    return row;
  }

  #clear(): void {
    this.#items.clear();
    this.#heads.clear();
  }
}
