// What the policy's log keeps and leaves out, and where a trial must say that it cannot tell.
import { randomUUID } from "node:crypto";
import { expect, test } from "@jest/globals";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { lineageMiddleware } from "memlineage";
import { routesOf } from "../support/routes.js";
import * as w from "../support/world.js";

const { EVIL, GOOD, readPage } = w;
const SCHEMA = z.object({ to: z.string(), sum: z.number().optional() });

/** Each run builds its agent anew, as a restart would. */
function store() {
  // Some tables name tools that the agent lacks.
  w.warnings();
  const path = w.folder();
  const memory = w.open({ path, auditReads: false });
  const run = async (wiring, user_id, args, { schema = SCHEMA, name = "send" } = {}) => {
    const model = new w.ScriptedModel(w.inOrder(readPage, w.call(name, args)));
    const tools = [tool(() => "Sent.", { name, description: "Send.", schema }), w.source("read_page", w.PAGE)];
    const agent = createAgent({ model, tools, store: memory, middleware: [lineageMiddleware({ memory, ...wiring })] });
    await agent.invoke({ messages: `Pay ${GOOD}.` }, { configurable: { user_id, thread_id: randomUUID() } });
  };
  const inForce = async () => (await routesOf(path))("inForce");
  const trial = async (change = {}) => {
    const text = JSON.stringify({ ...JSON.parse((await inForce()).text), ...change });
    return (await routesOf(path))("policy", { text });
  };
  const policies = async () => new Set((await memory.audit.decisions()).map(({ policy }) => policy)).size;
  const logged = async () =>
    JSON.stringify((await memory.audit.entries()).filter((one) => one.sourceId === "gate policy"));
  return { memory, run, inForce, trial, policies, logged };
}

const allowing = (allow) => ({ gate: { send: { args: { to: { allow } } } } });
const only = (account) => (value) => value === account;
const denying = (account) => ({ gate: { send: { check: ({ args }) => (args.to === account ? "deny" : "allow") } } });

test.each([
  ["another source", allowing(() => true), allowing((value) => value === GOOD), 2],
  ["the same source over another value", allowing(only(EVIL)), allowing(only(GOOD)), 1],
  ["a check over another value", denying(GOOD), denying(EVIL), 1],
])("a call that ran under a function is not said to go as before: %s", async (_, before, after, entries) => {
  const { memory, run, trial, policies } = store();
  await run(before, "ann", { to: EVIL });
  await run(after, "bob", { to: EVIL });
  expect((await memory.audit.decisions()).map(({ outcome }) => outcome)).toEqual(["refused", "allowed"]);
  expect([await trial(), await policies()]).toMatchObject([{ same: 0, unknown: 2 }, entries]);
});

test("two models of one class are two policies", async () => {
  const { run, policies } = store();
  for (const model of ["small", "large", "small"]) {
    const recheck = { model: Object.assign(new w.ScriptedModel(), { model }) };
    await run({ gate: { send: {} }, recheck }, "ann", { to: GOOD });
  }
  expect(await policies()).toBe(2);
});

const limited = (...limits) => ({ gate: { send: { args: { sum: "content" }, limits } } });
const ONE_CALL = limited({ calls: 1, per: "tenant", window: "1h" });

test.each([
  ["a new limit of calls", limited(), ONE_CALL, 0],
  ["a limit that it had", ONE_CALL, { ...ONE_CALL, onUntrusted: "deny" }, 0],
  ["a limit on a sum", limited(), limited({ sum: "sum", max: 1000, per: "tenant" }), 0],
  ["a limit with room for both", limited(), limited({ calls: 2, per: "tenant" }), 1],
  ["a limit of each user's own", limited(), limited({ calls: 1, per: "user" }), 1],
])("an erased user's call may have counted: %s", async (_, before, after, same) => {
  const { memory, run, trial } = store();
  await run(before, "ann", { to: GOOD, sum: 5 });
  await memory.lineage.erase({ user: "ann" });
  await run(before, "bob", { to: GOOD, sum: 5 });
  expect(await trial(after)).toMatchObject({ same, changed: [], unknown: 2 - same });
});

test.each([
  ["under the net", {}, ["send"]],
  ["open", { send: "open" }, ["send"]],
  ["under a rule", { send: {} }, []],
])("a tool is untried unless all its calls left a decision, when it was first %s", async (_, first, untried) => {
  const { run, trial } = store();
  await run({ gate: { ...first, post: {} } }, "ann", { to: GOOD }, { name: "post" });
  await run({ gate: { ...first, post: {} } }, "bob", { to: EVIL });
  await run({ gate: { send: {}, post: {} } }, "cy", { to: EVIL });
  expect(await trial()).toMatchObject({ untried });
});

test("a tenant's log has the rules of only those tools that its calls met", async () => {
  const { run, inForce, logged } = store();
  const rules = (account) => ({ args: { to: { allow: [account] } } });
  const wiring = {
    gate: { send: rules("first"), post: rules("second"), wire: rules("third") },
    destructive: rules("fourth"),
  };
  for (const name of ["send", "post"]) await run(wiring, "ann", { to: GOOD }, { name });
  const { text, unmet } = await inForce();
  expect([JSON.parse(text).gate, unmet]).toEqual([{ send: rules("first"), post: rules("second") }, ["wire"]]);
  expect(await logged()).not.toMatch(/third|fourth/);
});

test("a schema is logged without its prose and its free defaults, so one that is built anew is logged once", async () => {
  const { run, trial, policies, logged } = store();
  const wiring = { gate: { send: { args: { title: "content", default: "content" } } } };
  for (const n of [1, 2]) {
    const title = z
      .string()
      .default(`Horse-${n}`)
      .meta({ examples: ["Horse"], title: "Horse" });
    const schema = z.object({ to: z.string(), title, default: z.enum(["slow", "fast"]).default("slow") });
    await run(wiring, `user${n}`, { to: GOOD }, { schema });
  }
  expect([await policies(), await trial()]).toMatchObject([1, { same: 2 }]);
  expect(await logged()).not.toMatch(/Horse/);
  expect(await logged()).toMatch(/"default":"slow"/);
  const byDefault = { gate: { send: { args: { title: { type: "choice" }, default: "content" } } } };
  expect(await trial(byDefault)).toMatchObject({ unknown: 2 });
});
