// The operator's hard caps. A limit counts the calls that ran, or adds up one argument, over a sliding window. It holds in
// every context, whoever asks.
import { z } from "zod";

/** Whose calls are counted together. */
export type LimitScope = "request" | "thread" | "user" | "tenant";

/** A cap on one tool. `window` is a number and a unit, as in `"90s"`, `"15m"`, `"1h"` or `"30d"`. With none it is for ever. */
export type Limit<Name extends string = string> = { per: LimitScope; window?: string } & (
  { calls: number } | { sum: Name; max: number }
);

/** What calls added to a counter, and when the latest of them ran. */
export type Count = readonly [time: number, amount: number];

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
/** Up to this many counts a window is exact. Past it the nearest ones are merged, so room comes later and never sooner. */
const MOST_COUNTS = 64;
/** Adding up cents in floating point leaves this much over. */
const ROUNDING = 1e-9;

export const LIMIT: z.ZodType<Limit> = z
  .strictObject({
    per: z.enum(["request", "thread", "user", "tenant"], 'expected "request", "thread", "user" or "tenant"'),
    window: z
      .string('expected a string, such as "1h"')
      .regex(/^[1-9]\d{0,5}[smhd]$/, 'expected a whole number and one of s, m, h and d, such as "90s" or "30d"')
      .optional(),
    calls: z.int("expected a whole number").min(0).optional(),
    sum: z.string("expected the name of an argument").min(1).optional(),
    max: z.number().min(0).optional(),
  })
  .refine(
    ({ calls, sum, max }) =>
      calls === undefined ? sum !== undefined && max !== undefined : (sum ?? max) === undefined,
    'expected { calls: 3, per } or { sum: "amount", max: 500, per }. For both, list two limits',
  ) as z.ZodType<Limit>;

export function windowOf({ window }: Limit): number {
  return window ? parseInt(window) * UNIT_MS[window.at(-1) as keyof typeof UNIT_MS] : Infinity;
}

/** Two limits that differ only in their cap share a counter. */
export function whatIsCounted(limit: Limit): unknown[] {
  return ["sum" in limit ? limit.sum : null, limit.per, String(windowOf(limit))];
}

export const capOf = (limit: Limit): number => ("calls" in limit ? limit.calls : limit.max);

/** What a call adds. Undefined if its sum is missing, negative or no number. A name inside a list adds up every item. */
export function amountOf(limit: Limit, args: unknown): number | undefined {
  if ("calls" in limit) return 1;
  const step = (values: unknown[], key: string): unknown[] =>
    values.flatMap((value) =>
      typeof value === "object" && value && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    );
  const numbers = limit.sum
    .split(".")
    .reduce(step, [args])
    .map((value) =>
      typeof value === "number"
        ? value
        : typeof value === "string" && /^\d+(\.\d{1,2})?$/.test(value)
          ? Number(value)
          : NaN,
    );
  return numbers.every((number) => Number.isFinite(number) && number >= 0)
    ? numbers.reduce((a, b) => a + b, 0)
    : undefined;
}

/** The counts that are still in the window. One that another host's clock dated in the future is. */
export function inWindow(limit: Limit, counts: readonly Count[], now: number): Count[] {
  return counts.filter(([time]) => time > now - windowOf(limit));
}

/** When there is room for an amount: `now` if there is already, and Infinity if waiting will not make any. */
export function roomAt(limit: Limit, counts: readonly Count[], amount: number, now: number): number {
  const recent = inWindow(limit, counts, now);
  let over = recent.reduce((total, [, counted]) => total + counted, amount) - capOf(limit);
  if (over <= ROUNDING) return now;
  for (const [time, counted] of recent) {
    over -= counted;
    if (over <= ROUNDING) return time + windowOf(limit);
  }
  return Infinity;
}

/** The counts after one more call, oldest first. */
export function withCount(limit: Limit, counts: readonly Count[], amount: number, now: number): Count[] {
  const all: Count[] = [...inWindow(limit, counts, now), [now, amount] as const].sort((a, b) => a[0] - b[0]);
  while (all.length > (limit.window ? MOST_COUNTS : 1)) {
    // A merged count leaves the window with its latest call. The pair that this delays the least is merged.
    const delays = all.slice(1).map(([time], i) => (time - all[i]![0]) * all[i]![1]);
    const at = delays.indexOf(Math.min(...delays));
    all.splice(at, 2, [all[at + 1]![0], all[at]![1] + all[at + 1]![1]]);
  }
  return all;
}

/** As a refusal names it: "3 calls per user in 1d". */
export function nameOfLimit(limit: Limit): string {
  const what =
    "calls" in limit ? `${limit.calls} ${limit.calls === 1 ? "call" : "calls"}` : `${limit.max} of "${limit.sum}"`;
  return `${what} per ${limit.per}${limit.window ? ` in ${limit.window}` : ""}`;
}
