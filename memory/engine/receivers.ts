// The `receivers` option: a search leaves out what they may not read, so one private note does not hold up every mail.
import { z } from "zod";
import type { ScopedConfig } from "../../bridge/scope.js";
import type { Audience } from "../../src/ledger/entry/content.js";
import { aFunction, checked } from "../../src/options.js";
import { closedTo } from "../../src/trust/readers.js";
import { addressesIn } from "../../src/values/addresses.js";
import type { Frame } from "../../bridge/run.js";

/** `"request"` takes the email addresses and links in the user's latest message. A function lists them for a run. */
export type ReceiversOption = "request" | ((config: ScopedConfig) => readonly string[] | undefined);

export const RECEIVERS = z.union(
  [z.literal("request"), aFunction<Exclude<ReceiversOption, string>>()],
  'expected "request", or a function of the run\'s config',
);
const ANSWER = z.array(z.string(), "expected a list of receivers, or undefined").optional();

function receiversOf(option: ReceiversOption, frame: Frame | undefined, config: ScopedConfig | undefined): string[] {
  if (option !== "request") return checked(ANSWER, option(config ?? frame?.config ?? {}), "receivers") ?? [];
  const addresses = addressesIn(frame?.run.session.context.request?.text ?? "");
  return addresses.filter(({ type }) => type === "email" || type === "url").map(({ text }) => text);
}

/** Undefined where nothing is to be left out. The gate checks each call all the same. */
export function readableFor(
  option: ReceiversOption | undefined,
  { frame, config }: { frame?: Frame; config?: ScopedConfig },
): ((audiences: readonly Audience[]) => boolean) | undefined {
  const receivers = option ? receiversOf(option, frame, config) : [];
  if (receivers.length === 0) return undefined;
  return (audiences) => receivers.every((receiver) => closedTo(receiver, audiences).length === 0);
}
