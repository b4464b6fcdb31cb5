// The tools that have run in a thread, for the operator's `check`. They are logged only for a memory that has one.
import type { EarlierCall } from "../gate/operators-check.js";
import { contentOf } from "../ledger/entry/content.js";
import { isTrusted } from "../ledger/entry/label.js";
import type { Keyring } from "../ledger/keys/keyring.js";
import { AGENT } from "../ledger/keys/principal.js";
import type { Scope } from "../scope.js";
import type { Running } from "./call.js";
import { runIn, sourceOfRun } from "./records/kept.js";
import { maskFor } from "./records/parents.js";

type Made = Omit<EarlierCall, "tainted" | "inThisRequest">;

interface CallsContent {
  readonly text: "";
  /** The first release did not say which were tainted. */
  readonly calls: readonly (Made & { readonly tainted?: boolean })[];
  /** The id of the request in which they ran. */
  readonly request?: string;
}

/** With no thread id, a conversation is known by the requests in it. */
function tagOf(keys: Keyring, { user, session }: Scope, request: string | undefined): Uint8Array {
  return keys.mac("calls", user, session, session === null ? (request ?? "") : null);
}

export class ToolCalls {
  /** Calls that could not be logged. An error here would tell the model that a tool had failed, when it has run. */
  readonly #unlogged: CallsContent[] = [];

  constructor(private readonly session: Running) {}

  /** Resolves once the call is on record. `before` is the context's label from before its result came in. */
  async ran(made: Made, before = this.session.context.derivedLabel): Promise<void> {
    const { host, scope, context } = this.session;
    const call = { ...made, tainted: !isTrusted(before) };
    if (!host.hasChecks || !scope || (scope.session === null && !context.request)) return;
    const request = context.request?.id;
    const logging = this.session.operate(async (log) => {
      const { user, session, tenant } = scope;
      const source = sourceOfRun(call.tool, call.failed);
      const fields = { kind: "observation", label: context.derivedLabel, source } as const;
      const content: CallsContent = { text: "", calls: (await maskFor(log))([call]), request };
      await log.write(tenant, (draft) =>
        draft.append(AGENT, { ...fields, user, session, tag: tagOf(log.keys, scope, request) }, content),
      );
    });
    await logging.catch(() => this.#unlogged.push({ text: "", calls: [call], request }));
  }

  /** `heldIn` is the request in which a call that has waited was made. */
  async list(heldIn: string | undefined): Promise<EarlierCall[]> {
    const { scope, context } = this.session;
    const requests = [heldIn, ...context.evidence.flatMap(({ vouchers }) => vouchers.map(({ request }) => request))];
    const known =
      scope!.session === null ? [...new Set([...requests, context.request?.id])].filter(Boolean) : [undefined];
    const entries = await this.session.operate((log) =>
      log.read(scope!.tenant, (view) => view.tagged(known.map((request) => tagOf(log.keys, scope!, request)))),
    );
    const logged = entries.map(
      (one): CallsContent =>
        contentOf<CallsContent>(one) ?? { text: "", calls: [{ ...runIn(one.entry)!, args: undefined }] },
    );
    return [...logged, ...this.#unlogged].flatMap(({ calls, request }) =>
      calls.map((call) => ({ tainted: true, ...call, inThisRequest: request === context.request?.id })),
    );
  }
}
