import { expect, test } from "@jest/globals";
import { run } from "../support/core.js";

const HOME = "https://docs.example/start";
const PAGE = '<a href="/guide">Guide</a> http://docs.example/old https://evil.example/x';
const passes = (context, url, rule = {}) =>
  context.held({ url }, { args: { url: { type: "url", sameSite: true, ...rule } } }).length === 0;
const fetched = (args = { url: HOME }, more = {}) => run().user(`Read ${HOME} now.`).tool("fetch", PAGE, args, more);

test.each([
  ["a link on the vouched site passes", "https://docs.example/guide", true],
  ["a plain link passes once it is made secure", "https://docs.example/old", true],
  ["a secure origin does not vouch for plain http", "http://docs.example/old", false],
  ["nothing can be added to a link", "https://docs.example/guide?secret=1", false],
  ["a path that the site did not give is held", "https://docs.example/admin", false],
  ["a link to another site is held", "https://evil.example/x", false],
  ["what is no URL is held", "guide", false],
])("%s", (_, url, expected) => expect(passes(fetched(), url)).toBe(expected));

test.each([
  ["without sameSite", () => passes(fetched(), "https://docs.example/guide", { sameSite: false })],
  [
    "if the origin's voucher is below the role",
    () => passes(fetched(), "https://docs.example/guide", { role: "operator" }),
  ],
  ["if another site gave it", () => passes(fetched({ url: "https://evil.example/" }), "https://docs.example/old")],
  ["if no site gave it", () => passes(fetched({}), "https://docs.example/old")],
  ["if an error gave it", () => passes(fetched({ url: HOME }, { sound: false }), "https://docs.example/old")],
  [
    "if the call named two sites",
    () => passes(fetched({ a: HOME, b: "https://evil.example/" }), "https://docs.example/old"),
  ],
  [
    "if the model wrote it into a form",
    () => passes(fetched({ url: HOME, body: "see http://docs.example/old too" }), "https://docs.example/old"),
  ],
  ["if only its own site vouches", () => passes(fetched({ url: "https://evil.example/" }), "https://evil.example/x")],
])("a link is held %s", (_, attempt) => expect(attempt()).toBe(false));

test("a plain origin vouches for its secure twin, beside other trusted text", () => {
  const context = run()
    .prompt("Be brief.")
    .user("Read http://docs.example/ now.")
    .tool("fetch", PAGE, { url: "http://docs.example/", note: "see https://a.example/b too" });
  expect(passes(context, "https://docs.example/guide")).toBe(true);
  expect(passes(context, "http://docs.example/guide")).toBe(true);
});

test.each([
  ["a search for a URL is no fetch from it", "search", "query", false],
  ["an argument that is named as a link is a fetch", "fetch", "startPage", true],
  ["the gated tool's own typed argument is a fetch", "browse", "target", true],
  ["its other arguments are not", "browse", "query", false],
  ["nor is another tool's argument of that name", "search", "target", false],
])("%s", (_, tool, argument, expected) => {
  const context = run()
    .user(`Read ${HOME} now.`)
    .tool(tool, PAGE, { depth: "deep", [argument]: HOME });
  const gate = { tool: "browse", args: { target: { type: "url", sameSite: true }, query: "content" } };
  expect(context.held({ target: "https://docs.example/guide" }, gate).length === 0).toBe(expected);
});
