// A graph wraps its store in an AsyncBatchedStore, whose background loop hides who is calling. Each run has its own
// wrapper. Once we know the run, we give that one wrapper methods that go straight to the memory, in the caller's context.
import { ambientConfig } from "../bridge/insides.js";
import type { Frame } from "../callbacks/run.js";
import type { Engine } from "./engine/engine.js";
import { LineageStore } from "./store.js";

const METHODS = ["get", "search", "put", "delete", "listNamespaces", "batch"] as const;

/** If an upgrade moves the wrapper's `store` field, nothing is adopted: its operations stay those of an unknown run. */
export function adopt(memory: object, engine: Engine, wrapper: unknown, root: Frame): void {
  const candidate = wrapper as Record<string, unknown> | undefined;
  if (candidate?.store !== memory || Object.hasOwn(candidate, "put")) return;
  const { tracker } = engine;
  const view = new LineageStore(
    () => engine,
    () => {
      const config = ambientConfig();
      const frame = tracker.frameOf(config);
      return frame?.run === root.run ? engine.callerOf(config, frame) : engine.callerOf(undefined, root);
    },
  );
  for (const method of METHODS) candidate[method] = view[method].bind(view);
  tracker.owners.set(candidate, root);
}
