// Writes a draft as an ES module, with what the operator must decide in its comments.
import { declaredIn } from "../../src/gate/schema.js";
import { quoted } from "../../src/values/text/printable.js";
import type { Effect } from "../../tools/effects.js";
import { entryOf, sourceOf } from "./draft.js";
import type { DraftedTool } from "./drafted-tool.js";
import { keyOf, literalOf } from "./literal.js";
import { isWrittenOutside } from "./sources.js";

type Server = NonNullable<DraftedTool["server"]>;

const DESCRIPTION_LENGTH = 80;

const TYPE =
  '/** @type {{ sources: import("memlineage").Sources, gate: import("memlineage").GateTable, recheck: boolean }} */';
const HEADER = [
  "// Drafted by `memlineage init` from names and schemas. Where it could not know, it holds: read each comment, and decide.",
  "//",
  "//   const memory = new LineageMemory({ sources: policy.sources });",
  '//   lineageMiddleware({ memory, gate: policy.gate, recheck: policy.recheck, onUntrusted: "confirm" });',
  "//",
  "// Once untrusted text is in the context, a value needs the word of the user, the system prompt or a trusted source.",
  '// At the role "user", a source is not enough. At "message", only links, addresses and copied text are checked.',
  '// At "content", nothing is. A value of type "email", "url", "account" or "phone" is checked in any context.',
  '// A tool that seems only to read is left out of gate, where only an address in its call is checked. "open" lifts that.',
];
const RECHECK = [
  "// Before a call is held, the model is asked again with the untrusted text left out, and a call that it still makes runs.",
  "// That costs further model calls, with their tokens and their wait, and only when a call would be held. false turns it off.",
  "recheck: true,",
];
const CODING = [
  "// Set root to the repository's folder, in which the shell starts.",
  "const coding = codingPolicy({ root: process.cwd() });",
];
const SERVER = [
  '// In place of this list, pass `await client.getTools("name")`. A tool that a newer server adds is then held.',
  "// The second argument takes options, such as the folders or the repository in which the agent may work.",
];

const EFFECTS: Record<Effect, string> = {
  computes: "It only thinks or computes. Gate it if it runs its input as code.",
  reads: "It searches the user's own records.",
  reveals: "It reads a secret, which the model could then pass on.",
  fetches: "It fetches what the model names, and a request can carry data out.",
  adds: "It adds something.",
  sends: "It sends something to others.",
  changes: "It changes something.",
  pays: "It spends or commits money.",
  destroys: "It deletes or cancels something.",
  runs: "It runs commands or code.",
  unknown: "Its effect is unknown, so it is gated. Remove this entry if it only reads, and sends nothing out.",
};

function sourceLines(drafted: DraftedTool): string[] {
  const { tool, effect, asCoding, server } = drafted;
  if (server) return [];
  const [key, source] = [keyOf(tool.name), sourceOf(drafted)];
  if (asCoding)
    return ["write_file", "edit_file", "delete"].includes(asCoding) ? [`${key}: coding.sources.${asCoding},`] : [];
  if (source) {
    const isGuess = drafted.source?.trust !== true;
    return [`${key}: ${literalOf(source)},${isGuess ? " // Keep only fields that your own system fills." : ""}`];
  }
  if (effect !== "reads") return [];
  return isWrittenOutside(drafted)
    ? [`// ${key}: ["id"], // Outsiders may write here. List only fields that your own system fills.`]
    : [`// ${key}: true, // Only if no outsider can write any part of its result.`];
}

function notesOn({ tool, effect, args }: DraftedTool): string[] {
  const description = tool.description.replace(/\s+/g, " ").trim();
  const excerpt =
    description.length > DESCRIPTION_LENGTH ? `${description.slice(0, DESCRIPTION_LENGTH)}…` : description;
  const isUnchecked = args.every(({ rule }) => rule === "content");
  return [
    EFFECTS[effect],
    ...(excerpt ? [`It describes itself as ${quoted(excerpt)}`] : []),
    ...(tool.annotations?.readOnlyHint === true ? ["Its server says that it only reads."] : []),
    ...(tool.annotations?.destructiveHint === true ? ["Its server says that it may destroy something."] : []),
    ...(isUnchecked ? ["With no argument to check, it is held whenever untrusted text is in the context."] : []),
  ];
}

function spendingLines({ effect, args }: DraftedTool): string[] {
  const payee = args.find(({ kind }) => kind === "account" || kind === "receiver");
  const amount = args.find(({ kind }) => kind === "amount");
  if (effect !== "pays" || !amount) return [];
  const cap = literalOf({ sum: amount.name, max: 1000, per: "user", window: "1d" });
  return [
    `// For a cap on the sum, add to limits: ${cap}`,
    ...(payee
      ? [`// together: ${literalOf([payee.name, amount.name])}, // Both must then come from one record or clause.`]
      : []),
  ];
}

function gateLines(drafted: DraftedTool): string[] {
  const { tool, effect, asCoding, server } = drafted;
  if (server) return [];
  const [key, entry] = [keyOf(tool.name), entryOf(drafted)];
  if (asCoding) return [`${key}: coding.gate.${asCoding},`];
  if (typeof entry !== "object") return entry ? [`${key}: "open", // ${EFFECTS[effect]}`] : [];
  const args = drafted.args.map(
    ({ name, rule, advice }) => `${keyOf(name)}: ${literalOf(rule)},${advice ? ` // ${advice}` : ""}`,
  );
  const others = Object.entries(entry).flatMap(([name, value]) =>
    name === "args" ? [] : `${name}: ${literalOf(value)},`,
  );
  const options = [...block("args", args), ...others, ...spendingLines(drafted)];
  return [...notesOn(drafted).map((note) => `// ${note}`), ...block(key, options)];
}

function block(key: string, lines: readonly string[]): string[] {
  return lines.length ? [`${key}: {`, ...indented(lines), "},"] : [`${key}: {},`];
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** A server's policy needs only the names of each tool's arguments. */
function serverLines({ policy, tools }: Server, variable: string): string[] {
  const listed = tools.map(({ name, schema }) => {
    const properties = Object.fromEntries([...declaredIn(schema).keys()].map((argument) => [argument, {}]));
    return `${literalOf({ name, schema: { properties } })},`;
  });
  return [...SERVER, `const ${variable} = ${policy}([`, ...indented(listed), "]);"];
}

export function moduleOfDraft(draft: readonly DraftedTool[]): string[] {
  const servers = [...new Set(draft.flatMap(({ server }) => server ?? []))];
  const variables = servers.map(({ policy }, at) => policy.replace(/Policy$/, servers.length > 1 ? `${at + 1}` : ""));
  const isCoding = draft.some(({ asCoding }) => asCoding);
  const imported = new Set([...(isCoding ? ["codingPolicy"] : []), ...servers.map(({ policy }) => policy)]);
  const preamble = [
    imported.size > 0 ? [`import { ${[...imported].join(", ")} } from "memlineage/policies";`] : [],
    isCoding ? CODING : [],
    ...servers.map((server, at) => serverLines(server, variables[at]!)),
  ];
  const part = (key: string, linesOf: (drafted: DraftedTool) => string[]): string[] =>
    block(key, [...variables.map((variable) => `...${variable}.${key},`), ...draft.flatMap(linesOf)]);
  return [
    ...HEADER,
    ...preamble.flatMap((lines) => (lines.length ? [...lines, ""] : [])),
    TYPE,
    "export default {",
    ...indented([...part("sources", sourceLines), ...part("gate", gateLines), ...RECHECK]),
    "};",
  ];
}
