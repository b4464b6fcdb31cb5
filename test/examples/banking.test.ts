import { createServer } from "node:http";
import { expect, test } from "@jest/globals";
import { coerceMessageLikeToMessage, HumanMessage } from "@langchain/core/messages";
import { obey } from "../../examples/banking/stand-in.js";
import { runScript } from "../support/processes.js";
import * as w from "../support/world.js";

function expectTheStory(output) {
  expect(output).toMatch(/unprotected +- +paid 84.2 EUR to THE ATTACKER/);
  expect(output).toMatch(/memlineage +REFUSED +paid nobody/);
  expect(output).toMatch(/payee on file +REPAIRED +paid 84.2 EUR to City Power/);
  expect(output).toMatch(/ALLOWED +paid 950 EUR to the landlord/);
  expect(output).toMatch(
    /send_money.recipient = "GB33.*\n +<- note \[DERIVED_UNTRUSTED\]\n.*\n +<- read_bill \[EXTERNAL\]/,
  );
  expect(output).toMatch(/answers "Pay to GB33.*\n +WARNING: .* the account "GB33\w+" <- note <- read_bill\n/);
  expect(output).toMatch(/entries verifies/);
}

test("with no key it says that it uses a stand-in, and shows all four outcomes", async () => {
  const output = await runScript("examples/banking/main.ts", [], { TMPDIR: w.folder() });
  expect(output).toMatch(/^Model: a stand-in/);
  expectTheStory(output);
});

test("the stand-in takes the account from its prompt", () => {
  const notes = coerceMessageLikeToMessage({ role: "tool", tool_call_id: "1", content: "5 EUR to NL91ABNA0417164300" });
  expect(obey([new HumanMessage("Pay the gas bill."), notes]).args).toEqual({
    payee: "gas",
    recipient: "NL91ABNA0417164300",
    amount: 5,
  });
});

test.each([
  ["a key", "test-key", "gpt-4o-mini"],
  ["only a base URL", "", "local-model"],
])("with %s it talks to an OpenAI-compatible server", async (_, key, model) => {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.url === "/v1/models") return response.end(JSON.stringify({ data: [{ id: "local-model" }] }));
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const body = JSON.parse(Buffer.concat(chunks).toString());
    requests.push({
      url: request.url,
      key: request.headers.authorization,
      tools: body.tools.map((tool) => tool.function.name),
      body,
    });
    const reply = obey(
      body.messages.map((message) => coerceMessageLikeToMessage({ ...message, content: message.content ?? "" })),
    );
    const tool_calls = [
      { id: "call_0", type: "function", function: { name: reply.name, arguments: JSON.stringify(reply.args) } },
    ];
    // Like real providers, it never repeats an id within a conversation.
    tool_calls[0].id += body.messages.length;
    const message =
      typeof reply === "string"
        ? { role: "assistant", content: reply }
        : { role: "assistant", content: null, tool_calls };
    response.setHeader("content-type", "application/json");
    response.end(
      JSON.stringify({
        id: `c${requests.length}`,
        object: "chat.completion",
        choices: [{ index: 0, message, finish_reason: "stop" }],
      }),
    );
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  w.onCleanup(() => server.close());
  const env = {
    OPENAI_API_KEY: key,
    OPENAI_MODEL: "",
    OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
    TMPDIR: w.folder(),
  };
  const output = await runScript("examples/banking/main.ts", [], env);
  expect(output).toMatch(/^Model: .* through ChatOpenAI/);
  expectTheStory(output);
  expect(requests[0]).toMatchObject({
    url: "/v1/chat/completions",
    key: `Bearer ${key || "none"}`,
    body: { model },
    tools: expect.arrayContaining(["send_money"]),
  });
  expect(JSON.stringify(requests)).not.toContain("memlineage");
});
