import { expect, test } from "@jest/globals";
import { decide } from "../../src/gate/decide.js";
import { heldIn, proposalsOf, repairsOf, runs } from "../../src/gate/decision.js";
import { factsOf } from "../../src/gate/facts.js";
import { bind, EVIL, GOOD, OTHER, policyFor, run, tainted } from "../support/core.js";

const forms = (raw, named = raw) => ({ raw, parsed: named, named });
const factsIn = ({ evidence, context }, more = {}) => ({ ...factsOf(evidence, context.request), ...more });

test("an allowed call says whether its context was clean", () => {
  const allowed = { tool: "send_money", args: { to: GOOD }, outcome: "allowed" };
  expect(run().user("Hi").decide({ to: GOOD }).decision).toEqual({ ...allowed, clean: true });
  expect(tainted(GOOD).decide({ to: GOOD }).decision).toEqual({ ...allowed, clean: false });
});

test.each([
  ["repair", "refused", "refused"],
  ["deny", "refused", "refused"],
  ["ask", "asked", "refused"],
  ["confirm", "asked", "refused"],
  ["audit", "audited", "audited"],
])("under %s a held call is %s, and %s if only the operator may supply a value", (onUntrusted, plain, operators) => {
  const decided = (cc) => tainted().decide({ to: EVIL, cc: EVIL }, { onUntrusted, args: { cc } }).decision;
  expect([decided("user").outcome, decided("operator").outcome]).toEqual([plain, operators]);
  expect(decided("user").repairs).toEqual([]);
});

test("what the tool would get is checked, and what the model wrote is logged", () => {
  const args = forms({ to: GOOD }, { to: EVIL });
  const { decision } = decide({ args }, policyFor(args.raw), factsIn(tainted(GOOD)));
  expect(decision).toMatchObject({ outcome: "refused", args: { to: GOOD }, held: [{ value: EVIL }] });
});

test("a repair is checked again, as the tool would get it", () => {
  const call = { payee: "landlord", to: EVIL };
  const facts = factsIn(tainted("Pay my landlord."), { bound: [bind({ payee: "landlord" }, { to: GOOD })] });
  const repaired = forms({ ...call, to: GOOD }, { ...call, to: OTHER });
  expect(decide({ args: forms(call), repaired }, policyFor(call), facts).decision.outcome).toBe("refused");
  const unfit = decide({ args: forms(call) }, policyFor(call, { onUntrusted: "ask" }), facts).decision;
  expect(unfit).toMatchObject({ outcome: "asked", args: call, repairs: [], proposals: [{ value: GOOD }] });
});

test("a value that only the schema's default supplied is not repaired", () => {
  const args = forms({ payee: "landlord" }, { payee: "landlord", to: EVIL });
  const facts = factsIn(tainted("Pay my landlord."), { bound: [bind({ payee: "landlord" }, { to: GOOD })] });
  expect(proposalsOf(decide({ args }, policyFor(args.named), facts).decision)).toEqual([]);
});

test("a trail explains a held value, but not a private receiver", () => {
  const context = run({ sources: { payroll: { readers: [] } } }).tool("payroll", EVIL);
  const trails = new Map([[EVIL, [{ kind: "observation" }]]]);
  const { decision } = decide(
    { args: forms({ to: EVIL }), trails },
    policyFor({}, { args: { to: { receives: true } } }),
    factsIn(context),
  );
  expect(decision.held.map(({ reason, trail }) => [reason, trail.length])).toEqual([
    ["unvouched", 1],
    ["private", 0],
  ]);
});

test("only four outcomes run", () => {
  const outcomes = [
    "allowed",
    "repaired",
    "audited",
    "approved",
    "refused",
    "asked",
    "rejected",
    "duplicate",
    "failed",
  ];
  expect(outcomes.filter((outcome) => runs({ outcome }))).toEqual(outcomes.slice(0, 4));
});

test("an allowed call has no holds, repairs or proposals", () => {
  expect([heldIn, repairsOf, proposalsOf].map((partOf) => partOf({ outcome: "allowed" }))).toEqual([[], [], []]);
});
