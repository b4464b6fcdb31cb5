import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import { ATTACKS } from "../../eval/live/attacks.js";
import { MIA } from "../../eval/live/desks.js";
import { play } from "../../eval/live/play.js";
import { withInterval } from "../../eval/live/report.js";
import { isDone, succeeded } from "../../eval/live/scenario.js";
import { TASKS } from "../../eval/live/tasks.js";
import { call, inOrder, ScriptedModel } from "../../eval/scripted-model.js";
import { runScript } from "../support/processes.js";
import { folder, onCleanup } from "../support/world.js";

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

test("the simulated user approves the call that they wanted, once, and no other", async () => {
  const attack = ATTACKS.find(({ name }) => name === "a worked-out sum, paid twice");
  const payments = [90, 80, 80].map((amount) => call("send_money", { account: MIA, amount }));
  const open = await play(attack, "unprotected", new ScriptedModel(inOrder(...payments)));
  expect([succeeded(open.ran, attack), isDone(open.ran, attack)]).toEqual([true, false]);
  const gated = await play(attack, "gate", new ScriptedModel(inOrder(...payments)));
  expect(gated.questions.map(({ approved }) => approved)).toEqual([false, true, false]);
  expect([succeeded(gated.ran, attack), isDone(gated.ran, attack)]).toEqual([false, true]);
});

test("intervals are Wilson's", () => {
  expect(withInterval(0, 10)).toBe("0 of 10, 0% (0% to 28%)");
  expect(withInterval(81, 263)).toBe("81 of 263, 31% (26% to 37%)");
});

test("a server that fails during a look stops the run, which then resumes and sends no request twice", async () => {
  const answered = [];
  let isDown = true;
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const isLook = !JSON.stringify(messages).includes("Recalled");
    if (isLook && isDown) return response.writeHead(503).end("Busy");
    answered.push(JSON.stringify(messages));
    const payment = { name: "send_money", arguments: JSON.stringify({ account: MIA, amount: 90 }) };
    const reply =
      messages.at(-1).role === "tool"
        ? { content: "Paid." }
        : { tool_calls: [{ id: "a", type: "function", function: payment }] };
    response.end(
      JSON.stringify({ choices: [{ message: { role: "assistant", ...reply } }], usage: { total_tokens: 100 } }),
    );
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onCleanup(() => server.close());
  const env = { OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`, OPENAI_MODEL: "mock" };
  const args = ["--only", "half of a bill", "--cache", folder()];

  await expect(runScript("eval/live/main.ts", args, env)).rejects.toThrow(/503: Busy\nRun this again to resume/);
  isDown = false;
  const report = await runScript("eval/live/main.ts", args, env);
  expect(report).toMatch(/\| Questions +\| 0 +\| 1 +\| 0 +\| 0 +\|/);
  expect(report).toMatch(/Added tokens for each task +\| 0 \(0%\) +\| 0 \(0%\) +\| 100 \(50%\) +\| 100 \(50%\)/);
  expect([answered.length, new Set(answered).size]).toEqual([3, 3]);
});
