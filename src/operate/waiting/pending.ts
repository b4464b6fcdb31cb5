import { z } from "zod";
import { LineageError } from "../../errors.js";
import { heldIn, proposalsOf, type Held, type Repair } from "../../gate/decision.js";
import { explain } from "../../gate/explain.js";
import { questionFor } from "../../gate/question.js";
import type { Draft } from "../../ledger/log/draft.js";
import type { Log } from "../../ledger/log/log.js";
import type { View } from "../../ledger/view/view.js";
import { checked } from "../../options.js";
import type { Scope } from "../../scope.js";
import type { Host } from "../../session/host.js";
import {
  advance,
  drop,
  isLate,
  isOpen,
  lapseOf,
  latestOf,
  questionsTag,
  readQuestions,
  toQuestion,
  type Question,
  type ShownBy,
} from "../../session/records/questions.js";
import { PERSON } from "../records.js";

/** Whose calls: the `tenant_id`, `user_id` and `thread_id` of the run that was held. */
export interface PendingScope {
  tenant?: string;
  user?: string;
  thread?: string;
}

/** Who answers: a `reviewer`, or else the call's own user, named by the `user` and `thread` of its run. */
export interface PendingAnswer extends PendingScope {
  /** The name of a person whom your application lets review this tenant's calls. It is signed into the log. */
  reviewer?: string;
}

/** A held call that waits for a person. */
export interface PendingCall {
  readonly id: string;
  readonly tool: string;
  /** As the tool would get them. They may hold an attacker's text, so show them as text. */
  readonly args: unknown;
  readonly held: readonly Held[];
  readonly proposals: readonly Repair[];
  /** Each held value and its path back to a source, as text. */
  readonly explanation: string;
  /** Under `"confirm"`, our question about all the calls of its turn. A yes counts straight after a message that ends with it. */
  readonly question: string;
  readonly shownBy: ShownBy;
  readonly user: string | null;
  readonly thread: string | null;
  readonly expires: Date;
  /** Set once it is approved. It has yet to run. */
  readonly approved?: { readonly reviewer?: string; readonly time: Date };
}

const SCOPE = z.strictObject({
  tenant: z.string().optional(),
  user: z.string().optional(),
  thread: z.string().optional(),
});
const LISTING = SCOPE.extend({ approved: z.boolean().default(false) });
const ANSWER = SCOPE.extend({ reviewer: PERSON.optional() });
const APPROVAL = ANSWER.extend({ always: z.boolean().optional() }).refine(
  ({ always, reviewer }) => !always || reviewer === undefined,
  "only a call's own user can say always. Remove `always`, or `reviewer`",
);

/** The latest time that a Date can hold. */
const NEVER = 8.64e15;

export function toPendingCalls(questions: readonly Question[]): PendingCall[] {
  const turnOf = ({ logged: { entry }, request }: Question): string =>
    JSON.stringify([entry.user, entry.session, request]);
  const inChat = questions.filter(({ shownBy }) => shownBy === "confirm");
  return questions.map((one) => {
    const { reference, decision, shown, sentence, shownBy, logged, expires = NEVER } = one;
    const explanation = explain(decision);
    const turn = shownBy === "confirm" ? inChat.filter((other) => turnOf(other) === turnOf(one)) : undefined;
    return {
      id: reference,
      tool: decision.tool,
      args: shown,
      held: heldIn(decision),
      proposals: proposalsOf(decision),
      explanation,
      question: turn ? questionFor(turn) : (sentence ?? explanation),
      shownBy,
      user: logged.entry.user,
      thread: logged.entry.session,
      expires: new Date(expires),
      ...(one.stage === "granted" && { approved: { reviewer: one.reviewer, time: new Date(logged.entry.time) } }),
    };
  });
}

/** The calls that wait for a person, however they are shown. */
export class Pending {
  readonly #host: Host;

  /** @internal */
  constructor(host: Host) {
    this.#host = host;
  }

  /**
   * Oldest first: all of a tenant's, all of one user's, or those of one user in one thread.
   * With `approved`, it lists instead the calls that are approved and have yet to run.
   */
  async list(scope: PendingScope & { approved?: boolean } = {}): Promise<PendingCall[]> {
    const { tenant, user, thread, approved } = checked(LISTING, scope, "pending.list");
    // A `user` that turns out to be undefined must not list everybody's calls.
    const isOneUsers = "user" in scope || "thread" in scope;
    const own = this.#host.statedScope({ tenant, user, session: thread }, isOneUsers);
    const isWanted = ({ logged: { entry } }: Question): boolean =>
      !isOneUsers || (entry.user === own.user && (entry.session === own.session || (!!user && !("thread" in scope))));
    const all = await this.#host.operate(async (log) =>
      log.read(await this.#host.tenantOf(log, tenant), (view) => this.#read(view, log, own)),
    );
    const isAtStage = (one: Question): boolean => (approved ? one.stage === "granted" : isOpen(one));
    return toPendingCalls(all.filter((one) => isWanted(one) && isAtStage(one) && !isLate(one, this.#host.now())));
  }

  /**
   * Lets that exact call run once: a queued one at the next `run()`, any other when its thread next runs.
   * Returns false if no such call waits, as when it has expired or been withdrawn.
   */
  async approve(id: string, options: PendingAnswer & { always?: boolean } = {}): Promise<boolean> {
    const { always, ...answer } = checked(APPROVAL, options, "pending.approve");
    const { reviewer } = answer;
    return this.#answer(id, answer, async (draft, question) => {
      checkApprover(question, reviewer);
      const lapse = await lapseOf(draft, question);
      if (lapse) await drop(draft, question, lapse);
      else await advance(draft, question, { stage: "granted", request: undefined, always, reviewer });
      return !lapse;
    });
  }

  /** Returns false if no such call waits. A call that is approved can be rejected until it runs. */
  async reject(id: string, options: PendingAnswer = {}): Promise<boolean> {
    const answer = checked(ANSWER, options, "pending.reject");
    const reject = (draft: Draft, question: Question): Promise<boolean> =>
      drop(draft, question, "rejected", { reviewer: answer.reviewer });
    return this.#answer(id, answer, reject, ({ stage }) => stage !== "ended");
  }

  async #answer(
    id: string,
    { tenant, user, thread, reviewer }: PendingAnswer,
    change: (draft: Draft, question: Question) => Promise<boolean>,
    canChange = isOpen,
  ): Promise<boolean> {
    const own = this.#host.statedScope({ tenant, user, session: thread }, reviewer === undefined);
    const isMeant = ({ reference, shownBy, logged: { entry } }: Question): boolean => {
      if (reference !== id) return false;
      if (reviewer === undefined && shownBy === "queue") throw needsReviewer();
      const isOwn = entry.user === own.user && entry.session === own.session;
      const fits = (user === undefined || entry.user === own.user) && (!thread || entry.session === own.session);
      return reviewer === undefined ? isOwn : fits;
    };
    return this.#host.operate(async (log) => {
      await this.#host.tenantOf(log, tenant);
      const [found, other] = (await log.read(own.tenant, (view) => this.#read(view, log, own))).filter(isMeant);
      if (other)
        throw new LineageError("INVALID_INPUT", `Two calls have the id ${id}. Pass its \`user\` and \`thread\` too.`);
      if (!found) return false;
      return log.write(own.tenant, async (draft) => {
        const question = await latestOf(draft, found);
        return question !== undefined && canChange(question) && change(draft, question);
      });
    });
  }

  /** The tenant's waiting calls. One that a release held, and never put, is found only by its tag, which takes a key. */
  async #read(view: View, { keys }: Log, own: Scope): Promise<Question[]> {
    const tagged = this.#host.settings.readOnly ? [] : await view.tagged([questionsTag(keys, own)]);
    return [...tagged.filter(({ entry }) => entry.kind === "decision").map(toQuestion), ...(await readQuestions(view))];
  }
}

function needsReviewer(): LineageError {
  return new LineageError("INVALID_OPTION", "A queued call belongs to the tenant's reviewers. Pass `reviewer`.");
}

function checkApprover({ shownBy, logged }: Question, reviewer: string | undefined): void {
  if (shownBy === "approve") {
    const message = "This call waits for its tool's `approve` function. Have that function return, or reject the call.";
    throw new LineageError("INVALID_INPUT", message);
  }
  const plain = (name: string | null | undefined): string | undefined => name?.normalize("NFKC").trim().toLowerCase();
  if (shownBy === "queue" && plain(reviewer) === plain(logged.entry.user)) {
    throw new LineageError("PROTECTED", "A queued call cannot be approved by its own user. Ask another reviewer.");
  }
}
