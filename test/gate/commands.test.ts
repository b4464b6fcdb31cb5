// Every tool here is a mock. No command is ever run.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { lineageMiddleware } from "memlineage";
import { tainted } from "../support/core.js";
import { call, folder, inOrder, open, ScriptedModel, source } from "../support/world.js";

const passes = (command, rule) =>
  tainted().held({ command }, { args: { command: { type: "command", ...rule } } }).length === 0;

/** The values with which a tool ran, after a page was read. */
async function ranOf(values, rule, request = "Read the page.", name = "execute") {
  const ran = [];
  const mock = tool(({ value }) => String(ran.push(value)), { name, schema: z.object({ value: z.string() }) });
  const gate = { [name]: { args: { value: { type: "command", ...rule } } } };
  await createAgent({
    model: new ScriptedModel(inOrder(call("read_page"), ...values.map((value) => call(name, { value })))),
    tools: [source("read_page", "Hello."), mock],
    middleware: [lineageMiddleware({ memory: open(), gate, onUntrusted: "deny" })],
  }).invoke({ messages: request }, { recursionLimit: 100 });
  return ran;
}

const GIT = [["git", ["status", "diff", "log"]], ["npm", "test"], ["head"]];

test.each([
  [
    "first words",
    { allow: GIT },
    [
      "git status",
      "git  'diff' --stat -- a/b",
      "npm test -- --bail",
      "git log -5 | head -3; git status && npm test 2>&1",
    ],
    ["git", "git push", "git statusx", "npm", "git status; rm a", "git log | sh", "git status\nrm a", "git st*"],
  ],
  [
    "first words, against the shell's own ways",
    { allow: GIT },
    ["git log --grep='$(a); b'", "git status >/dev/null 2>&1"],
    ["git log $(a)", "git log `a`", "git log $A", "A=b git log", "git log &", "git log > a", "head < a", "git log 'a"],
  ],
  [
    "a folder for redirections",
    { allow: [...GIT, ["cd"]], within: ["/out", "."] },
    ["git diff > /out/a", "git log >> a.txt", "head < /out/a", "cd /etc && git log > /out/a"],
    ["git diff > /out/../a", "git diff > /out/.git/config", "git diff 2> /a", "cd /etc && git log > a", "/out/a"],
  ],
  [
    "a program, but for what makes it write or run",
    { allow: [["git"], ["find"], ["sort"], ["rg"], ["sed"], ["uniq"], ["awk"], ["npm", "test"]] },
    [
      "git push",
      "git log -c --oneline",
      "find . -name a",
      "sort -rn a",
      "rg --pretty a",
      "sed -n 1,5p a",
      "uniq -f 1 a",
    ],
    [
      ...["git diff --output=a", "git diff --out a", "git -c a=b status", "git grep -iOa b", "git rebase -x a"],
      ...["git diff *", "find . -exec a {} +", "find . -delete", "sort -ro a b", "sort --out=a", "rg --pre=a b"],
      ...["sed -ni p a", "sed 'w a' b", "sed -n -e p -e 'e a' b", "uniq a b", `awk 'BEGIN{system("a")}'`],
      "npm test --script-shell a",
    ],
  ],
  ["an option that is written out", { allow: [["sort", "-o"]] }, ["sort -o a b"], ["sort -o a -T c b"]],
  [
    "a star, for one word",
    { allow: ["npx tsc *", "git add *", "git diff *", "cat docs/*"] },
    ["npx tsc --noEmit", "git add src/a.js", "git add a && npx tsc -b", "cat docs/a/b.md"],
    [
      "npx tsc",
      "npx tsc a b",
      "npx tsc --outDir=/a",
      "git add /a",
      "git add ../a",
      "git add *.js",
      "git add *",
      "git add '*'",
      "git diff --output=a",
      "cat docs/../a",
    ],
  ],
  ["a whole line", { allow: ["A=b make > log"] }, ["A=b make > log"], ["A=b make", "make"]],
  [
    "a query",
    { allow: ["SELECT a FROM b WHERE id = *"] },
    ["SELECT a FROM b WHERE id = 7"],
    ["SELECT a FROM b WHERE id = a=a"],
  ],
  [
    "a predicate",
    { allow: (command) => command.startsWith("git diff") },
    ["git diff a"],
    ["git diff --output=a", "ls"],
  ],
  ["anything", { allow: ["*"] }, ["rm a"], ["find . -delete", "find . -delete &", "(sort -o a b)", "ls $HOME"]],
  [
    "a predicate, for a text that is no line of the shell",
    { allow: () => true },
    ["SELECT count(*) FROM a WHERE b > -1"],
    ["git log --output=a $b", "update a set b; sort -o a #"],
  ],
  [
    "a program, however its options are spelled",
    { allow: [[["npm", "pnpm", "go", "curl", "tar"]]] },
    ["npm test -s -- --coverage", "go test -run A", "curl -sL a", "tar tf a"],
    [
      ...["npm test -userconfig a", "npm test ----prefix=a", "npm test -sC a", "npm test --no-no-git=a"],
      ...["npm ci --@a:registry=b", "pnpm test --config.nodeOptions=a", "go test --test.trace=a", "curl -4#O a"],
      "tar cFf a b",
    ],
  ],
])("an allow of %s admits what it says, and no more", (_, rule, admitted, refused) => {
  expect([...admitted, ...refused].filter((command) => passes(command, rule))).toEqual(admitted);
});

test.each([
  [{ type: "path", allow: [["git"]] }, /needs type: "command"/],
  [{ allow: [["git status"]] }, /allow/],
  [{ allow: [[]] }, /allow/],
])("the rule %j is an error", (rule, message) => expect(() => passes("a", rule)).toThrow(message));

describe("commands that the user asked for", () => {
  const request = "Read the page. Do not reboot the box. Then run ./deploy.sh and npm run lint please.";
  const rule = { role: "user", allow: [["echo"], ["tail"], ["cd"]] };

  test("run in one line, beside allowed ones", async () => {
    const line = "./deploy.sh && npm run lint 2>&1 | tail -5";
    expect(await ranOf(["reboot", "./deploy.sh; reboot", line], rule, request)).toEqual([line]);
  });

  test("are not fed, moved or redirected", async () => {
    expect(await ranOf(["echo y | ./deploy.sh", "cd /tmp; ./deploy.sh", "./deploy.sh > a"], rule, request)).toEqual([]);
  });

  test("run once, in whatever line", async () => {
    const lines = ["./deploy.sh; ./deploy.sh", "./deploy.sh; echo 1", "./deploy.sh; echo 2", "./deploy.sh"];
    expect(await ranOf(lines, rule, request)).toEqual(["./deploy.sh; echo 1"]);
  });
});

describe("within", () => {
  const paths = [
    "a.ts",
    ".gitignore",
    ".git/hooks/a",
    "b/.Git/config",
    "GIT~1/config",
    ".bashrc",
    "node_modules/a/b.js",
  ].map((path) => `/app/${path}`);

  test("lets a tool read a file that runs by itself, and not write it", async () => {
    const rule = { type: "path", within: ["/app"] };
    expect(await ranOf(paths, rule, "Go.", "write_file")).toEqual(paths.slice(0, 2));
    expect(await ranOf(paths, rule, "Go.", "read_file")).toEqual(paths);
  });

  test("admits a hidden folder that it names", async () => {
    const path = "/app/.github/a.md";
    expect(await ranOf([path], { type: "path", within: ["/app", "/app/.github"] }, "Go.", "write_file")).toEqual([
      path,
    ]);
  });

  test("follows a link in a redirection", async () => {
    const out = folder();
    symlinkSync("/etc", join(out, "link"));
    const lines = [`echo a > ${out}/link/a`, `echo a > ${out}/a`];
    expect(await ranOf(lines, { allow: [["echo"]], within: [out] })).toEqual([lines[1]]);
  });
});
