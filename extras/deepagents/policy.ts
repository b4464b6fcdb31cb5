// A policy for the tools that every deep agent has.
import { posix } from "node:path";
import type { Check } from "../../src/gate/operators-check.js";
import { staysIn } from "../../src/session/real-paths.js";
import { instructsAgents, isWithin, runsByItself } from "../../src/values/path.js";
import { isRecord } from "../../src/values/text/json.js";
import { codingRules, type CodingPolicyOptions } from "../policies/coding/policy.js";
import type { ReadyPolicy } from "../../tools/ready-policy.js";

/** Options of {@link deepAgentPolicy}. With no `root`, a command may write only to an absolute path in `writable`. */
export type DeepAgentPolicyOptions = CodingPolicyOptions;

/**
 * A deep agent keeps its memory in files such as AGENTS.md, and those in `writable` have lineage: what a tainted run
 * writes there is untrusted when it is loaded. Those in `root` are the repository's, which other agents obey.
 */
function memoryFileCheck({ root, writable = [] }: DeepAgentPolicyOptions): Check {
  const isMemory = (way: string): boolean => instructsAgents(posix.basename(way)) && !runsByItself(posix.dirname(way));
  return async ({ args }) => {
    const path = isRecord(args) ? String(args.file_path) : "";
    const isInside = writable.some((folder) => isWithin(path, folder)) && !(root && isWithin(path, root));
    return isInside && (await staysIn(path, writable, isMemory)) ? "allow" : undefined;
  };
}

/**
 * The coding policy, with rules for remote agents. The tools that read are not gated, since the backend says what they
 * reach. `task` needs no gate, as these rules hold inside its sub-agents too.
 *
 * @example
 * const { sources, gate } = deepAgentPolicy({ writable: ["/memories"], commands: ["npm run docs"] });
 * const memory = new LineageMemory({ sources });
 * createDeepAgent({ model, store: memory, middleware: [lineageMiddleware({ memory, gate })] });
 */
export function deepAgentPolicy(options: DeepAgentPolicyOptions = {}): ReadyPolicy {
  const { gate, sources } = codingRules(options, "deepAgentPolicy");
  // Which of these tools an agent has depends on its sub-agents.
  const ifPresent = true;
  const check = memoryFileCheck(options);
  return {
    sources: { ...sources, write_todos: true },
    gate: {
      ...gate,
      write_file: { ...(gate.write_file as object), check },
      edit_file: { ...(gate.edit_file as object), check },
      // A remote agent takes this text for its user's, and our gate does not reach there.
      start_async_task: { ifPresent, args: { description: "user", agentName: "content" } },
      update_async_task: { ifPresent, args: { message: "user", taskId: "content" } },
      cancel_async_task: { ifPresent, args: { taskId: "user" } },
    },
  };
}
