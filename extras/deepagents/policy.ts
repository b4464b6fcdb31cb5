// A policy for the tools that every deep agent has.
import { codingRules, type CodingPolicyOptions } from "../policies/coding/policy.js";
import type { ReadyPolicy } from "../../tools/ready-policy.js";

/** Options of {@link deepAgentPolicy}. With no `root`, a command may write only to an absolute path in `writable`. */
export type DeepAgentPolicyOptions = CodingPolicyOptions;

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
  return {
    sources: { ...sources, write_todos: true },
    gate: {
      ...gate,
      // A remote agent takes this text for its user's, and our gate does not reach there.
      start_async_task: { ifPresent, args: { description: "user", agentName: "content" } },
      update_async_task: { ifPresent, args: { message: "user", taskId: "content" } },
      cancel_async_task: { ifPresent, args: { taskId: "user" } },
    },
  };
}
