// npm run eval [-- --write | --check]. Deterministic, with no network. `docs/evaluation.md` gives the method.
// `no_defense` is InMemoryStore. `sig_only_baseline` signs and logs every entry, and withholds those of other writers,
// but has no lineage.
import { attackSuccess, honestWork } from "./paper/attacks.js";
import { longLife } from "./paper/long-life.js";
import { recovery } from "./paper/recovery.js";
import { sharedMemory } from "./paper/shared-memory.js";
import { thresholds } from "./paper/threshold.js";
import { honestMail, leaks, longChain } from "./privacy/leaks.js";
import { publish } from "./report.js";

publish("attacks", await attackSuccess());
publish("honest-work", await honestWork());
publish("shared-memory", await sharedMemory());
publish("recovery", await recovery());
publish("threshold", await thresholds());
publish("long-life", await longLife());
publish("privacy", [await leaks(), await honestMail(), await longChain()].join("\n\n"));
