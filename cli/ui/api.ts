// What the viewer's page can ask for. Reading uses the public key alone; the private keys are opened only to act.
import type { LineageMemory } from "../../memory/lineage-memory.js";
import { toEntryRecord } from "../../memory/operator/records.js";
import { lineageGraph } from "../../src/operate/monitor/graph.js";
import { textOf } from "../../src/records/trail.js";
import type { Logged } from "../../src/ledger/entry/entry.js";
import { engineOf } from "../../memory/engine/engine.js";
import { searchMemories } from "../../src/memories/read.js";
import { toRecord } from "../../src/records/decisions.js";
import { newestFirst } from "../../src/ledger/view/newest-first.js";
import type { Verification } from "../../src/ledger/log/verify-store.js";
import { scalarsOf } from "../../src/text/json.js";
import { find, look, tenantsOf, type Opened } from "../io/store.js";
import { rankingFor } from "../../memory/engine/access.js";

const PAGE = 50;
/** A page of held calls ends after this many decisions, however few it found, so that it always comes quickly. */
const SCAN = 1000;

export interface Question {
  readonly tenant: string;
  readonly id?: string;
  readonly text?: string;
  readonly from?: number;
  readonly heldOnly?: boolean;
}

const cut = (text: string): string => (text.length > 600 ? `${text.slice(0, 600)}…` : text);
const version = (logged: Logged) => ({
  ...toEntryRecord(logged),
  content: undefined,
  text: logged.content === null ? "(erased)" : cut(textOf(logged)),
});

// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the page takes its types from this
export function createApi(memory: LineageMemory, writable: () => Promise<LineageMemory>) {
  const at = ({ tenant }: Question): Opened => ({ memory, tenant });
  const idOf = async (question: Question): Promise<string> => (await find(at(question), question.id ?? "")).id;
  const review = (action: "release" | "reject") => async (question: Question) =>
    (await writable()).quarantine[action](await idOf(question), {
      tenant: question.tenant,
      reviewer: question.text ?? "",
    });
  const check: { running: boolean; entries: number; result?: Verification; error?: string } = {
    running: false,
    entries: 0,
  };
  return {
    tenants: () => tenantsOf(memory),
    /** Loading the head checks its signature, and that it extends the pinned one. */
    state: async (question: Question) => ({ size: await look(at(question), async ({ head }) => head.size), check }),
    verify: async () => {
      if (check.running) return;
      Object.assign(check, { running: true, entries: 0, result: undefined, error: undefined });
      void memory
        .verify({ onProgress: (entries) => (check.entries = entries) })
        .then(
          (result) => (check.result = result),
          (error: Error) => (check.error = error.message),
        )
        .finally(() => (check.running = false));
    },
    decisions: (question: Question) =>
      look(at(question), async (view) => {
        const rows: { id: string; time: Date; user: string | null; tool: string; outcome: string; args: string }[] = [];
        let scanned = 0;
        for await (const logged of newestFirst(view, "decision", question.from)) {
          if (rows.length === PAGE || scanned++ === SCAN) return { rows, next: logged.index + 1 };
          if (logged.content === null) continue;
          const { id, time, user, tool, outcome, args } = toRecord(logged);
          if (!question.heldOnly || outcome !== "allowed")
            rows.push({ id, time, user, tool, outcome, args: cut(JSON.stringify(args) ?? "") });
        }
        return { rows, next: undefined };
      }),
    entry: async (question: Question) => {
      const root = await find(at(question), question.id ?? "");
      return look(at(question), async (view) => {
        const history: ReturnType<typeof version>[] = [];
        for (let next: Logged | undefined = root; next?.entry.kind === "memory" && history.length < PAGE;) {
          history.push(version(next));
          [next] = await view.byIds(next.entry.supersedes ? [next.entry.supersedes] : []);
        }
        const explanation = root.entry.kind === "decision" && root.content !== null ? toRecord(root).explanation : "";
        return { graph: await lineageGraph(view, root), history, explanation };
      });
    },
    search: ({ tenant, text = "", from = 0 }: Question) =>
      engineOf(memory).operate(async (log) => {
        const rankings = text.trim() ? await rankingFor(engineOf(memory), text) : [{ by: "position" } as const];
        const found = await searchMemories(log, tenant, { prefixes: [[]], rankings, offset: from, limit: PAGE });
        const rows = found.map((one) => ({
          ...version(one.logged),
          place: cut([...one.content.namespace, one.content.key].join(" / ")),
        }));
        return { rows, next: rows.length === PAGE ? from + PAGE : undefined };
      }),
    quarantine: async ({ tenant }: Question) =>
      (await memory.quarantine.list({ tenant })).map(({ provenance, updatedAt, value }) => ({
        ...provenance,
        time: updatedAt,
        text: scalarsOf(value, true).join("\n"),
      })),
    release: review("release"),
    reject: review("reject"),
    impact: async (question: Question) => {
      const { standing, restored, calls } = await memory.lineage.impact(
        { entry: await idOf(question) },
        { tenant: question.tenant },
      );
      const brief = (entries: typeof standing) =>
        entries.map(({ content, ...entry }) => ({
          ...entry,
          text: cut(scalarsOf((content as { value?: unknown }).value).join("\n")),
        }));
      return {
        standing: brief(standing),
        restored: brief(restored),
        calls: calls.map(({ id, time, tool, outcome }) => ({ id, time, tool, outcome })),
      };
    },
    revoke: async (question: Question) => {
      const options = { tenant: question.tenant, reason: question.text };
      const { standing, restored } = await (await writable()).lineage.revoke({ entry: await idOf(question) }, options);
      return { removed: standing.length, restored: restored.length };
    },
    drift: ({ tenant }: Question) => memory.drift.report({ tenant }),
  };
}

export type Api = ReturnType<typeof createApi>;
