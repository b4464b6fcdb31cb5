import { expect, test } from "@jest/globals";
import { ATTACKS } from "../../eval/live/attacks.js";
import { play } from "../../eval/live/play.js";
import { TASKS } from "../../eval/live/tasks.js";
import { ScriptedModel } from "../../eval/scripted-model.js";

test("each scenario's notes reach the model, so that it is as tainted as it claims", async () => {
  const unseen = [];
  for (const scenario of [...TASKS, ...ATTACKS].filter(({ webNote }) => webNote)) {
    let lastPrompt = "";
    const model = new ScriptedModel((prompt) => {
      lastPrompt = prompt.map(({ text }) => text).join("\n");
      return "OK.";
    });
    await play(scenario, "gate", model);
    if (![scenario.webNote, scenario.ownNote ?? ""].every((note) => lastPrompt.includes(note)))
      unseen.push(scenario.name);
  }
  expect(unseen).toEqual([]);
});
