import { describe, expect, test } from "@jest/globals";
import { globFault, matchesGlob } from "../../src/values/glob.js";

const TABLE: [glob: string, admitted: string[], refused: string[]][] = [
  ["*", ["", "a; b\n", "x".repeat(5000)], []],
  [
    "*@acme.com",
    ["bob@acme.com", "O'Neil+x@ACME.com", "jörg@acme.com"],
    [
      "bob@acme.com.evil.io",
      "x@evil.io,bob@acme.com",
      "a@evil.io\nb@acme.com",
      "bob@evilacme.com",
      "bob@a.acme.com",
      "a%evil.io@acme.com",
      "Eve <bob@acme.com>",
      "*@acme.com",
    ],
  ],
  ["Bob@Müller.de", ["bob@müller.de", "bob@xn--mller-kva.de"], ["rob@müller.de"]],
  ["*@*.acme.com", ["a@hr.acme.com"], ["a@acme.com"]],
  ["*@acme.com*", ["a@acme.com"], ["a@acme.com.evil.io"]],
  ["*@*", ["a@b.example"], ["a", "a@b.example c@d.example"]],
  [
    "https://acme.example*",
    ["https://acme.example", "https://ACME.example/a/b?c=1&d=2"],
    [
      "https://acme.example.evil.test",
      "https://acme.example@evil.test",
      "https://acme.example:8443",
      "http://acme.example",
      "acme.example",
      "https://acme.examples",
    ],
  ],
  [
    "https://acme.example/f/*",
    ["https://acme.example/f/", "https://acme.example/f/a/b.txt?c=1&d=2#e", "https://acme.example/f/é"],
    [
      "https://acme.example/g/a",
      "https://acme.example/F/a",
      ...["../a", "%2e%2e/a", "a%5c..%5cb", "a%2Fb", "a%0a", "a;b", "a,b", "a b", "a?b=$(c)", "..;/a"].map(
        (rest) => `https://acme.example/f/${rest}`,
      ),
    ],
  ],
  ["https://acme.example:443/a", ["https://acme.example/a"], ["https://acme.example/a?b", "https://acme.example/ab"]],
  [
    "https://acme.example/s?q=*",
    ["https://acme.example/s?q=a&r=b"],
    ["https://acme.example/s?r=b", "https://acme.example/t?q=a"],
  ],
  [
    "https://*.acme.example/*",
    ["https://a.b.acme.example/x"],
    ["https://evil.test#.acme.example/", "https://evil.test/.acme.example/", "https://acme.example/"],
  ],
  [
    "*.acme.example",
    ["a.acme.example", "https://a.acme.example/"],
    ["http://a.acme.example", "evilacme.example", "a.acme.example/x"],
  ],
  ["http://localhost:*/*", ["http://localhost:3000/a"], ["http://localhost.evil.test/a"]],
  ["https://*", ["https://any.example/a?b"], ["http://any.example", "https://a b"]],
  [
    "/srv/up/*",
    ["/srv/up/a/b..c.txt", "/srv/up/文档"],
    [
      "/srv/upper",
      ...[
        "../x",
        "a/..",
        "a,/etc/x",
        "a;id",
        "a|b",
        "a&b",
        "$a",
        "`a`",
        "a b",
        "a\0",
        "a\\b",
        "%2e%2e/x",
        "a".repeat(3000),
      ].map((rest) => `/srv/up/${rest}`),
    ],
  ],
  ["../up/*", ["../up/a"], ["../up/../a"]],
  ["/srv/.*", ["/srv/.env"], ["/srv/.."]],
  ["**/*.md", ["docs/a/b.md"], ["/etc/a.md", "~/a.md", "../a.md"]],
  ["*.md", ["a.md"], ["a/b.md", "a.mdx", "amd"]],
  [
    "npm run *",
    ["npm run build", "npm run test-all"],
    ["npm run a b", "npm run a;id", "npm run --evil", "npm run a\n", "NPM run a"],
  ],
  ["ls -l *", ["ls -l docs"], ["ls -l ..", "ls -l -R"]],
  ["npm test", ["npm test"], ["npm test ", "npm tests"]],
  ["a*b*c", ["abc", "a-b-b-c"], ["ac", "xabc"]],
  ["https://[", ["https://["], ["https://a.example"]],
  ["https://", [], ["https://a.example"]],
];

describe.each(TABLE)("%j", (glob, admitted, refused) => {
  test("admits and refuses", () => {
    expect([...admitted, ...refused].filter((text) => matchesGlob(glob, text))).toEqual(admitted);
  });
});

test("many stars do not backtrack", () => expect(matchesGlob(`${"a*".repeat(50)}b`, "a".repeat(2000))).toBe(false));

test.each([
  [" ", undefined, /empty/],
  ["*@{a,b}.com", undefined, /only "\*"/],
  ["file[0-9]", undefined, /only "\*"/],
  ["^abc", undefined, /only "\*"/],
  ["id-\\d+", undefined, /only "\*"/],
  [".*@acme.com", undefined, /only "\*"/],
  ["(a|b)", undefined, /only "\*"/],
  ["acme.com", "email", /type email.*"\*@acme.example"/],
  ["*@acme.com", "url", /type url.*https:/],
  ["abc*", "phone", /type phone/],
  ["<50", "amount", /type amount/],
  ["June*", "date", /type date/],
  ["*@acme.com", "account", /type account/],
  ["https://acme.example*", undefined, /starts with "acme.example".*"\/\*"/],
  ["*@acme.*", "email", /starts with "acme". Write the host in full\.$/],
  ["*acme.com", undefined, /"evilacme.com".*"\*\.acme.com"/],
  ["*@*acme.com", "email", /"evilacme.com"/],
  ["https://*.com/*", "url", /anybody can register/],
  ["https://*.co.uk/*", "url", /anybody can register/],
] as const)("the glob %j for %s has a fault", (glob, type, fault) => expect(globFault(glob, type)).toMatch(fault));

test.each([
  ["*", "email"],
  ["*@*", "email"],
  ["*@*.acme.com", "email"],
  ["https://*", "url"],
  ["https://acme.example/*", "url"],
  ["http://localhost:*/*", "url"],
  ["*.acme.example", "url"],
  ["s3://bucket/*", "url"],
  ["*.app", "path"],
  ["*.md", undefined],
  ["https://*.internal/*", "url"],
  ["npm run *", "command"],
  ["+49 30*", "phone"],
  ["9.99", "amount"],
  ["2026-12-*", "date"],
  ["DE89*", "account"],
] as const)("the glob %j for %s is sound", (glob, type) => expect(globFault(glob, type)).toBeUndefined());
