// Keeps account of what a run's models have besides their messages, and tells the developer what costs trust.
import type { Evidence } from "../trust/evidence.js";
import type { DefinitionAuthor, Observation } from "../trust/observation.js";
import { FOREIGN_STORE } from "../trust/surroundings.js";
import type { Running } from "./call.js";

export interface Definition {
  readonly name: string;
  readonly text: string;
  readonly author: DefinitionAuthor;
}

const HELD = "so the context counts as untrusted, and gated calls need their values vouched for.";

export class Surroundings {
  readonly #seen = new Set<string>();
  readonly #defined = new Set<string>();
  /** Tools that a request offered the model, and whose author we have yet to learn. */
  readonly #offered = new Map<string, string>();

  constructor(private readonly session: Running) {}

  define({ name, text, author }: Definition): void {
    this.#defined.add(name);
    const why =
      author === "unknown"
        ? `The model is offered the tool "${name}", and memlineage cannot tell who wrote its description, ${HELD} Pass your tools as \`tools\` to the handler or the middleware, or`
        : `The description of the tool "${name}" may be an outsider's, such as an MCP server's, ${HELD} If you trust its author,`;
    const fix = `add sources: { ${JSON.stringify(name)}: { definition: true } }.`;
    this.#observe(`definition\n${name}\n${text}`, { kind: "definition", name, text, author }, `${why} ${fix}`);
  }

  /** Tools that the framework itself defines. */
  declare(names: readonly string[]): void {
    for (const name of names) this.#defined.add(name);
  }

  /** Whether a tool's definition has been seen, and no version of it may be an outsider's. */
  isTrusted(name: string): boolean {
    const isAbout = ({ source }: Evidence): boolean => source.id === `definition:${name}`;
    return this.#defined.has(name) && !this.session.context.surroundings.some(isAbout);
  }

  /** The names of the tools whose author is not yet known. */
  get offered(): Iterable<string> {
    return this.#offered.keys();
  }

  offer(name: string, text: string): void {
    if (!this.#defined.has(name)) this.#offered.set(name, text);
  }

  /** Called before a write or a decision. By then a graph has shown its tools, if it is going to. */
  settle(): void {
    for (const [name, text] of this.#offered)
      if (!this.#defined.has(name)) this.define({ name, text, author: "unknown" });
    this.#offered.clear();
  }

  /** A tool that the provider runs, or history that it holds. */
  atProvider(name: string): void {
    const what = `provider:${name}`;
    const warning = `The model's provider adds text that memlineage cannot see (${name}), ${HELD} If no outsider can write it, add sources: { "${what}": true }.`;
    this.#observe(what, { kind: "unseen", what, names: [what, name] }, warning);
  }

  foreignStore(): void {
    const warning = `The graph's store is not this LineageMemory, ${HELD} Its system prompt vouches for nothing. Pass \`store: memory\` to the agent or to compile().`;
    this.#observe(FOREIGN_STORE, { kind: "unseen", what: FOREIGN_STORE, names: [FOREIGN_STORE] }, warning);
  }

  #observe(key: string, observation: Observation, warning: string): void {
    if (this.#seen.has(key)) return;
    this.#seen.add(key);
    const { evidence } = this.session.consider(observation);
    for (const one of evidence) this.session.context.add(one, true);
    if (evidence.length) this.session.host.warnOnce(warning);
  }
}
