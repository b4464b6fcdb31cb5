import { expect, test } from "@jest/globals";
import { bind, EVIL, GOOD, OTHER, run, tainted } from "../support/core.js";

const HELD = ["to: unvouched"];
const held = (request, args, entry, to = "authority") =>
  tainted(request).held(args, { args: { payee: "content", unit: "content", to } }, { bound: [entry] });
const LANDLORD = bind({ payee: "landlord" }, { to: GOOD });

test.each([
  ["vouches when the request and the call name its payee", "Pay my landlord.", { payee: "The Landlord", to: GOOD }, []],
  ["vouches for another spelling", "Pay my landlord.", { payee: ["Bo", "landlord"], to: GOOD.toLowerCase() }, []],
  ["needs the payee in the request", "Pay the bill.", { payee: "landlord", to: GOOD }, HELD],
  ["needs the payee in the call", "Pay my landlord.", { payee: "plumber", to: GOOD }, HELD],
  ["needs the whole word", "Pay the landlords.", { payee: "landlord", to: GOOD }, HELD],
  ["vouches for no other value", "Pay my landlord.", { payee: "landlord", to: EVIL }, HELD],
  ["vouches in no other argument", "Pay my landlord.", { payee: "landlord", to: GOOD, cc: GOOD }, ["cc: unvouched"]],
])("a binds entry %s", (_, request, args, expected) => expect(held(request, args, LANDLORD)).toEqual(expected));

test("every one of its conditions must hold", () => {
  const entry = bind({ payee: "Ann Lee", unit: 4 }, { to: GOOD });
  const call = { payee: "Ann Lee", unit: 4, to: GOOD };
  expect(held("Pay Ann Lee for flat 4.", call, entry)).toEqual([]);
  expect(held("Pay Ann Lee.", call, entry)).toEqual(HELD);
  expect(held("Pay AnnLee for flat 4.", call, entry)).toEqual(HELD);
});

test("only a seed binds what the operator must supply", () => {
  const call = { payee: "landlord", to: GOOD };
  const users = { ...LANDLORD, seed: false };
  expect(held("Pay my landlord.", call, LANDLORD, "operator")).toEqual([]);
  expect(held("Pay my landlord.", call, users, "operator")).toEqual(HELD);
  expect(held("Pay my landlord.", call, users, "user")).toEqual([]);
});

test("a list is bound as a whole, in any order", () => {
  const entry = bind({ payee: "landlord" }, { to: [GOOD, OTHER] });
  expect(held("Pay my landlord.", { payee: "landlord", to: [OTHER, GOOD, EVIL] }, entry)).toEqual(HELD);
});

test("a nested argument can name the payee, and a key is never bound", () => {
  const bound = [bind({ "payee.name": "landlord" }, { to: GOOD })];
  const options = { args: { payee: "content" } };
  expect(tainted("Pay my landlord.").held({ payee: { name: "landlord" }, to: GOOD }, options, { bound })).toEqual([]);
  expect(
    tainted("Pay my landlord.").held({ payee: { name: "landlord" }, to: { [GOOD]: null } }, options, { bound }),
  ).toEqual(HELD);
});

test("with no request, nothing is bound", () => {
  expect(
    run()
      .taint()
      .held({ payee: "landlord", to: GOOD }, { args: { payee: "content" } }, { bound: [LANDLORD] }),
  ).toEqual(HELD);
});
