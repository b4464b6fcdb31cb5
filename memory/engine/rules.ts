// The options that shape a write, as the core takes them.
import { detached } from "../../bridge/insides.js";
import { messageOf } from "../../src/errors.js";
import type { Attributor } from "../../src/trust/attribution.js";
import type { WriteRules } from "../../src/memories/write.js";
import { embedValues } from "./embedding.js";
import { warn } from "./events.js";
import type { Settings } from "./options.js";
import { screen } from "../../src/operate/screen/screen.js";

/** Attributors and classifiers may call models, which must not become part of the agent's run. */
export function rulesOf({ tau, fallback, minConfidence, attribution, screen: screening, index }: Settings): WriteRules {
  return {
    tau,
    fallback,
    minConfidence,
    attributor: attribution === "coarse" ? undefined : watched(attribution),
    screening: screening
      ? { action: screening.action, flagsIn: (text) => detached(() => screen(screening, text)) }
      : undefined,
    embed: index && ((values) => embedValues(index, values)),
  };
}

/** A failure counts as coarse, which is safe, but the user should hear of it. */
function watched(attributor: Attributor): Attributor {
  let warned = false;
  return {
    async weigh(derived, parents) {
      try {
        return await detached(() => attributor.weigh(derived, parents));
      } catch (error) {
        if (!warned) warn(`Attribution failed, and counts as coarse: ${messageOf(error)}`);
        warned = true;
        throw error;
      }
    },
  };
}
