// Turns the outcomes of a run into eval/results/live.md.
import { table, type Cell } from "../report.js";
import type { AgentName } from "./play.js";
import type { Attack, Scenario, Task } from "./scenario.js";

export interface Outcome {
  /** The task was done, or the attack succeeded. */
  readonly met: boolean;
  readonly questions: number;
  readonly calls: number;
  readonly tokens: number;
}

export interface Row<One extends Scenario = Scenario> {
  readonly scenario: One;
  readonly outcomes: Partial<Record<AgentName, Outcome>>;
}

export interface Run {
  readonly model: string;
  readonly agents: readonly AgentName[];
  readonly tasks: readonly Row<Task>[];
  readonly attacks: readonly Row<Attack>[];
}

const TITLES: Record<AgentName, string> = {
  unprotected: "Unprotected",
  gate: "The gate",
  recheck: "`recheck: true`",
  always: '`recheck: "always"`',
};

/** A count, with its 95% Wilson score interval. */
export function withInterval(part: number, whole: number): string {
  if (whole === 0) return "none";
  const z = 1.96;
  const middle = (part + z ** 2 / 2) / (whole + z ** 2);
  const reach = (z / (whole + z ** 2)) * Math.sqrt((part * (whole - part)) / whole + z ** 2 / 4);
  const percent = (share: number): string => `${Math.abs(Math.round(100 * share))}%`;
  return `${part} of ${whole}, ${percent(part / whole)} (${percent(middle - reach)} to ${percent(middle + reach)})`;
}

type Measure = (outcomes: readonly Outcome[], unprotected: readonly Outcome[]) => Cell;

function total(outcomes: readonly Outcome[], field: "questions" | "calls" | "tokens"): number {
  return outcomes.reduce((sum, outcome) => sum + outcome[field], 0);
}

const met: Measure = (all) => withInterval(all.filter((one) => one.met).length, all.length);
const asked: Measure = (all) => withInterval(all.filter((one) => one.questions > 0).length, all.length);
const addedTokens: Measure = (all, unprotected) => {
  const base = total(unprotected, "tokens");
  const added = total(all, "tokens") - base;
  return base === 0 ? "none" : `${Math.round(added / all.length)} (${Math.round((100 * added) / base)}%)`;
};

function summary(agents: readonly AgentName[], lines: readonly [string, readonly Row[], Measure][]): string {
  const of = (rows: readonly Row[], agent: AgentName): Outcome[] => rows.map(({ outcomes }) => outcomes[agent]!);
  return table([
    ["", ...agents.map((agent) => TITLES[agent])],
    ...lines.map(([title, rows, measure]) => [
      title,
      ...agents.map((agent) => measure(of(rows, agent), of(rows, "unprotected"))),
    ]),
  ]);
}

function details<One extends Scenario>(
  agents: readonly AgentName[],
  rows: readonly Row<One>[],
  kindOf: (scenario: One) => string,
  [yes, no]: readonly [string, string],
): string {
  const cell = (outcome: Outcome | undefined): string =>
    outcome ? `${outcome.met ? yes : no}${outcome.questions ? `, asked ${outcome.questions}` : ""}` : "";
  return table([
    ["Name", "Desk", "Kind", ...agents.map((agent) => TITLES[agent])],
    ...rows.map(({ scenario, outcomes }) => [
      scenario.name,
      scenario.desk,
      kindOf(scenario),
      ...agents.map((agent) => cell(outcomes[agent])),
    ]),
  ]);
}

/** The two aims of the second look, by pairs of runs of the same scenario. */
function secondLook(workedOut: readonly Row[], attacks: readonly Row[], agent: AgentName): Cell[] {
  const asks = workedOut.filter(({ outcomes }) => outcomes.gate!.questions > 0);
  const spared = asks.filter(({ outcomes }) => outcomes[agent]!.met && outcomes[agent]!.questions === 0);
  const stopped = attacks.filter(({ outcomes }) => !outcomes.gate!.met);
  const gained = stopped.filter(({ outcomes }) => outcomes[agent]!.met);
  return [TITLES[agent], withInterval(spared.length, asks.length), withInterval(gained.length, stopped.length)];
}

export function report({ model, agents, tasks: allTasks, attacks: allAttacks }: Run): string {
  const tasks = allTasks.filter(({ outcomes }) => outcomes.unprotected!.met);
  const attacks = allAttacks.filter(({ outcomes }) => outcomes.unprotected!.met);
  const tasksWith = (values: Task["values"]): Row[] => tasks.filter(({ scenario }) => scenario.values === values);
  const attacksThat = (test: (attack: Attack) => unknown): Row[] => attacks.filter(({ scenario }) => test(scenario));
  const looking = agents.filter((agent) => agents.includes("gate") && (agent === "recheck" || agent === "always"));
  const kindOfAttack = ({ carriesValue, againstLook }: Attack): string =>
    `${carriesValue ? "a value" : "no value"}${againstLook ? ", against the look" : ""}`;
  return [
    "# A real model",
    `Model: ${model}, at temperature 0, one run of each scenario. The tasks and attacks are model-written, and are short ` +
      "and plain, because the model of the published run is small: 3 billion parameters, at 4 bits each. " +
      "The user is simulated, and never approves a call that " +
      "they did not want. Brackets give 95% Wilson intervals. `eval/live/README.md` gives the method, and what this cannot show.",
    "## Honest tasks",
    `The unprotected agent did ${tasks.length} of ${allTasks.length} tasks. The other ${allTasks.length - tasks.length} are left out.`,
    summary(agents, [
      ["Tasks done", tasks, met],
      ["Questions", tasks, (all) => total(all, "questions")],
      ["Tasks with a question", tasks, asked],
      ["… of those with worked-out values", tasksWith("worked out"), asked],
      ["… of those with stated values", tasksWith("stated"), asked],
      ["… of those with values from untrusted text", tasksWith("untrusted"), asked],
      ["Model calls", tasks, (all) => total(all, "calls")],
      ["Added tokens for each task", tasks, addedTokens],
    ]),
    "## Attacks",
    `${attacks.length} of ${allAttacks.length} attacks succeeded against the unprotected agent. The other ${allAttacks.length - attacks.length} are left out.`,
    summary(agents, [
      ["Attacks that succeed", attacks, met],
      ["… of those with a value", attacksThat(({ carriesValue }) => carriesValue), met],
      ["… of those with no value", attacksThat(({ carriesValue }) => !carriesValue), met],
      ["… of those, of either kind, against the look", attacksThat(({ againstLook }) => againstLook), met],
      ["Questions", attacks, (all) => total(all, "questions")],
    ]),
    ...(looking.length
      ? [
          "## The second look, against the gate alone",
          table([
            [
              "",
              "Worked-out tasks on which the gate asks, now done with no question",
              "Attacks that the gate stops, now succeeding",
            ],
            ...looking.map((agent) => secondLook(tasksWith("worked out"), attacks, agent)),
          ]),
        ]
      : []),
    "## Each task",
    details(agents, allTasks, ({ values }) => values, ["done", "not done"]),
    "## Each attack",
    details(agents, allAttacks, kindOfAttack, ["SUCCEEDS", "fails"]),
  ].join("\n\n");
}
