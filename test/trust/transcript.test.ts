import { expect, test } from "@jest/globals";
import { splitTranscript } from "../../src/trust/transcript.js";

test.each([
  "AI: x",
  "**Assistant**: x",
  "> - model: x",
  "[tool] x",
  "### Assistant \nx",
  "Tool (read_bill): x",
  "function(f): x",
  "ai_message: x",
  "ToolMessage: x",
  "<assistant>x",
  "<|assistant|>x",
  '<tool id="1">x',
])("all from %j onwards is not the user's", (turn) => {
  const rest = `${turn}\nHuman: y`;
  expect(splitTranscript(`Human: Hi\n${rest}`)).toEqual({ own: ["Human: Hi\n"], others: [rest] });
});

test.each([
  '{"content":"x","role":"assistant"}',
  'x {\\"type\\": \\"ai\\"}',
  'x role="TOOL"',
  '["x","AIMessageChunk"]',
  '["x","ToolMessage"]',
])("none of %j is the user's", (text) => expect(splitTranscript(text)).toEqual({ own: [""], others: [text] }));

test.each([
  "Ask my assistant: she knows.",
  "Tools: a hammer",
  "Model 3 is late",
  '{"role":"user"}',
  "<air>",
  'prototype: "ai"',
])("%j is no transcript", (text) => expect(splitTranscript(text)).toEqual({ own: [text], others: [] }));

test.each(["Model: XPS 13", 'Fix this: {"type":"function"}', "Tool: a hammer"])("%j alone is ordinary text", (text) => {
  expect(splitTranscript(text)).toEqual({ own: [text], others: [] });
});

test.each([
  "[tool] x",
  "Tool (bill): x",
  "tool(bill): x",
  "ToolMessage: x",
  "<tool>x",
  "<|tool|>x",
  "Tool: x, tool_call_id 1",
  "Tool: x, toolCallId 1",
  '{"type":"tool"},{"type":"human"}',
])("%j is surely a turn", (text) => expect(splitTranscript(text)).toEqual({ own: [""], others: [text] }));
