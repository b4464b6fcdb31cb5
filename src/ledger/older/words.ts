// The words of each memory in a store of an earlier format, from which the upgrade builds the new index.
import { termsOfValue } from "../../values/text/terms.js";
import { contentOf, type MemoryContent } from "../entry/content.js";
import type { Keyring } from "../keys/keyring.js";
import { isAmiss } from "../log/log.js";
import type { Expected, Reader, WordsOf } from "../storage/port.js";
import { Heads } from "../tree/heads.js";
import { rowPages } from "../view/pages.js";
import { Verified } from "../view/verified.js";
import { View } from "../view/view.js";

const ignore = (): void => undefined;

/** What fails verification gives no words, and does not stop the upgrade. Reads withhold it, and `verify` names it. */
export async function* verifiedWords(reader: Reader, keys: Keyring): ReturnType<WordsOf> {
  // A log that a pin would refuse may yet be accepted after a failover, and then needs its words.
  const heads = new Heads(keys, { pins: undefined, anyRoot: true, onUnpinned: ignore, onFailover: ignore });
  for (const tenant of await reader.tenants()) {
    const head = await heads
      .load(reader, tenant, { seen: undefined, pinned: undefined })
      .catch((error: Error) => (isAmiss(error) ? undefined : Promise.reject(error)));
    if (!head) continue;
    const view = new View(tenant, head, reader, keys, new Verified(), ignore);
    for await (const page of rowPages(reader, tenant, 0)) {
      const rows = [];
      for (const row of page.filter(({ kind, content }) => kind === "memory" && content !== null)) {
        if (!(await view.isRetired(row))) rows.push(row);
      }
      const items = (await view.verify(rows)).flatMap((logged): Expected[] => {
        if (logged.entry.kind !== "memory") return [];
        const { namespace, value } = contentOf<MemoryContent>(logged)!;
        return [{ slot: logged.entry.slot!, namespace, index: logged.index, terms: termsOfValue(value) }];
      });
      yield { tenant, items };
    }
  }
}
