// Proofs for outsiders. Hashes and bytes are in base64.
import { base64 } from "../../bytes.js";
import { LineageError } from "../../errors.js";
import { openCheckpoint, tidied } from "../tree/checkpoint.js";
import { readProofs } from "../tree/heads.js";
import type { Log } from "./log.js";
import { consistencyFault } from "../tree/proof.js";
import { consistencyPath, inclusionPath } from "../tree/tree.js";

export interface ConsistencyProof {
  /** A C2SP signed note. */
  readonly checkpoint: string;
  readonly proof: string[];
}

export interface InclusionProof extends ConsistencyProof {
  readonly index: number;
  /** The leaf: the entry's signed bytes, which hold no content. */
  readonly entry: string;
}

export function proveInclusion(log: Log, tenant: string, id: string): Promise<InclusionProof | undefined> {
  return log.read(tenant, async (view) => {
    const rows = await view.reader.entries(tenant, { ids: [id] });
    const index = (await view.verify(rows)).find((logged) => logged.id === id)?.index;
    if (index === undefined) return undefined;
    const [proof = []] = await readProofs(view.reader, tenant, [inclusionPath(index, [0, view.head.size])]);
    const { bytes } = rows.find((row) => row.index === index)!;
    return { checkpoint: view.head.note, index, entry: base64(bytes), proof: proof.map(base64) };
  });
}

export function proveConsistency(log: Log, tenant: string, since?: string): Promise<ConsistencyProof | undefined> {
  const older = since === undefined ? undefined : openCheckpoint(log.keys, tenant, tidied(since));
  if (since !== undefined && !older) {
    throw new LineageError(
      "INVALID_INPUT",
      "`since` is not a checkpoint of this store and tenant. Pass the whole note.",
    );
  }
  return log.read(tenant, async ({ head, reader }) => {
    const path = older && older.size < head.size ? consistencyPath(older.size, [0, head.size]) : [];
    const [proof = []] = await readProofs(reader, tenant, [path]);
    const fault = older && consistencyFault(older, head, proof);
    if (fault)
      throw new LineageError(
        "ROLLED_BACK",
        `The log does not extend that checkpoint: ${fault}. Restore the latest copy.`,
      );
    return head.size ? { checkpoint: head.note, proof: proof.map(base64) } : undefined;
  });
}
