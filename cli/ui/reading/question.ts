// The body of a request. Every route takes the same shape, and reads the fields that it needs.
import { z } from "zod";

export const QUESTION = z.strictObject({
  tenant: z.string(),
  id: z.string().optional(),
  /** The words of a search, or a policy as JSON. */
  text: z.string().optional(),
  /** Where a page starts: the `next` or `previous` of the page before. */
  from: z.int().min(0).optional(),
  /** Which part of a long text. */
  part: z.int().min(0).optional(),
  /** Narrows the calls to those that were held, or that ran at once in one of two ways. */
  only: z.enum(["held", "audited", "repaired"]).optional(),
  /** Lists what no longer stands, too. */
  all: z.boolean().optional(),
  tool: z.string().optional(),
  source: z.string().optional(),
  user: z.string().optional(),
  since: z.int().min(0).max(8e15).optional(),
  by: z.string().optional(),
  reason: z.string().optional(),
  /** What the person was shown before they confirmed. The action is refused if the store has moved on from that. */
  seen: z.string().nullable().optional(),
});

export type Question = z.infer<typeof QUESTION>;
