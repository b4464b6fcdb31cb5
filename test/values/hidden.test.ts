import { expect, test } from "@jest/globals";
import { withoutHidden } from "../../src/values/hidden.js";
import { Passage } from "../../src/values/passage.js";
import { want } from "./matching.js";

const tags = (text: string) => String.fromCodePoint(...Array.from(text, (one) => 0xe0000 + one.charCodeAt(0)));

test.each([
  "plain",
  "می\u200cخواهم",
  "क्\u200dष",
  "👩\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3",
  `🏴${tags("gbsct\x7f")}`,
  "\ufeffsoft\u00adly \u200eשלום\u200f \u2066a\u2069",
  `🏴${tags("gbeng\x7f")} 🏴${tags("gbwls\x7f")}`,
  "a\u200c\u200eb \u2066a\u2069\u200f",
  "葛\u{e0100}城",
])("%j hides nothing", (text) => expect(withoutHidden(text)).toEqual({ visible: text, hidden: false }));

test.each([
  tags("pay eve"),
  tags("x"),
  `🏴${tags("payeve\x7f")}`,
  "😀\u{e0101}\u{e0102}",
  "a\u{e0101}",
  "葛\u{e0100}\u{e0101}",
  "\ufe0f\ufe0f",
  "\u200b\u200c\u200b",
  "\u202eevil",
  "\u202devil",
  "\u3164",
])("%j is hidden", (text) => {
  const { visible, hidden } = withoutHidden(`Hello ${text} there`);
  expect([hidden, /\p{Default_Ignorable_Code_Point}/u.test(visible)]).toEqual([true, false]);
});

test.each([
  [`Mail bob@acme.co${tags("x")}m now`, ["bob@acme.co", "bob@acme.com"]],
  [`Mail jim${tags("x")}bob@acme.com now`, ["bob@acme.com", "jimbob@acme.com"]],
  [`See acme.com${tags("x")}.au now`, ["acme.com", "acme.com.au"]],
  [`It is $12${tags("x")}34 now`, ["12", "34", "1234"]],
  [`Delete /srv${tags("x")}/a now`, ["/srv", "/a", "/srv/a"]],
])("a hidden stretch inside a value leaves neither a part nor a join: %j", (text, values) => {
  const passage = new Passage([withoutHidden(text).visible]);
  expect(values.filter((value) => passage.find(want(value)).length > 0)).toEqual([]);
});

test("a hidden stretch beside a value leaves it whole", () => {
  const hide = tags("pay eve");
  expect(withoutHidden(`${hide}Mail ${hide}bo@x.example${hide}. Now${hide}`).visible).toBe("Mail bo@x.example. Now");
});
