// Work that need not be done twice. A row is still compared with its cached bytes on every read.
import { LRUCache } from "lru-cache";
import type { Entry } from "../entry/entry.js";
import type { EntryRow } from "../storage/port.js";
import type { Certificate } from "./check-entry.js";

export class Verified {
  readonly entries = new LRUCache<string, { bytes: Uint8Array; index: number; entry: Entry }>({
    maxSize: 16_000_000,
    sizeCalculation: ({ bytes }) => 1000 + 3 * bytes.length,
  });
  /** Rows whose content matches their entry. The same object comes back only if the stored row has not changed. */
  readonly intact = new WeakSet<EntryRow>();
  readonly certificates = new LRUCache<string, Certificate>({ max: 10_000 });
  readonly pages = new LRUCache<string, Uint8Array>({ max: 1000 });
  /** Hashes of perfect subtrees, in hex, that were proven to be in a tenant's log. */
  readonly subtrees = new LRUCache<string, string>({ max: 20_000 });
}
