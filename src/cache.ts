import { LRUCache } from "lru-cache";

/** It grows as it is used. With `max`, it would set all its room aside at once, and wipe it whenever it empties. */
export function cacheOf<Value extends NonNullable<unknown>>(count: number): LRUCache<string, Value> {
  return new LRUCache<string, Value>({ maxSize: count, sizeCalculation: () => 1 });
}
