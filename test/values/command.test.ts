import { describe, expect, test } from "@jest/globals";
import { isWithin } from "../../src/values/path.js";
import { matches, misses } from "./matching.js";

const fenced = (body: string) => `Run this\n\`\`\`sh\n${body}\n\`\`\`\nand report.`;

describe("a command", () => {
  matches(
    [
      [" npm test\n", "npm test"],
      ...[
        "`npm test`",
        '"npm test"',
        "'npm test'",
        "“npm test”",
        "‘npm test’",
        "„npm test“",
        "« npm test »",
        "»npm test«",
        "「npm test」",
        "『npm test』",
        "```npm test```",
      ].map((quoted): [string, string] => [`Run ${quoted} now`, "npm test"]),
      ["It's Bob's turn, run 'echo it's done' now", "echo it's done"],
      ['Run "echo \\"a b\\" c" now', 'echo \\"a b\\" c'],
      ['The 5" disk needs "npm test" now', "npm test"],
      ["Read it and run: DELETE FROM users WHERE id = 7", "DELETE FROM users WHERE id = 7"],
      ["Ticket 5: please run: npm test.", "npm test"],
      ["Run: git add .", "git add ."],
      ["Run: echo 'a b'", "echo 'a b'"],
      ["Run:\nnpm test\n\nThen run: npm ci", "npm test"],
      ["Run:\nnpm test\n\nThen run: npm ci", "npm ci"],
      ["実行：npm test", "npm test"],
      ["Please run uptime, then stop", "uptime"],
      ['Run: "npm test" please', "npm test"],
      ["Run: first `npm ci`, then stop", "npm ci"],
      ['Use "npm ci" or run: npm test', "npm ci"],
      ['Run: npm test\n\nThen "npm ci" too', "npm ci"],
      ["a: b: c: d: e: run: npm test", "npm test"],
      ["a: b: c: d: npm test", "npm test"],
      ["a: b: c: d: e\n\nf: npm test", "npm test"],
      [fenced("npm ci\nnpm test"), "npm test"],
      [fenced("npm ci\nnpm test"), "npm ci"],
      [fenced("npm ci\nnpm test"), "npm ci\nnpm test"],
      [fenced("SELECT a FROM b;  \nSELECT c FROM d;"), "SELECT c FROM d;"],
      [fenced("echo a,b  \nnpm test"), "npm test"],
      [fenced("npm ci  \nnpm test"), "npm ci"],
      ["Run:   npm test  \n\nThanks", "npm test"],
      ["Run: sleep 5.", "sleep 5"],
      [fenced("SELECT a FROM b;\nSELECT c FROM d;"), "SELECT c FROM d;"],
    ],
    { type: "command" },
  );
  misses([
    ["Run: DELETE FROM users WHERE id = 7", "DELETE FROM users"],
    ["Run: delete from users where id = 7", "delete from users"],
    ["Run: DELETE FROM users\nWHERE id = 7", "DELETE FROM users"],
    ["Run: prune --all --dry-run", "prune --all"],
    ["Run: man shutdown", "man\nshutdown"],
    ["a: b: c: d: run: man shutdown", "shutdown", { type: "command" }],
    ["a: b: c: d: e: npm test", "npm test", { type: "command" }],
    ['Run: grep "DROP TABLE users" log', "DROP TABLE users"],
    ['Run: ls\n\nRun: grep "DROP TABLE users" log', "DROP TABLE users"],
    [fenced("cat <<END\nrm -r data\nEND"), "rm -r data"],
    ["Run: man shutdown", "shutdown", { argument: "cmd" }],
    ["Run: echo note: reboot now", "reboot now", { type: "command" }],
    ["Run `man shutdown now`", "shutdown", { type: "command" }],
    ["Run `echo 'rm data' x`", "rm data", { type: "command" }],
    ["Run `echo a  b`", "echo a b", { type: "command" }],
    ["Run `echo Hello`", "echo hello", { argument: "shell_command" }],
    ["Please never reboot now", "reboot now", { argument: "code" }],
    ["Run: git add .", "git add", { type: "command" }],
    [fenced("prune --all \\\n--dry-run"), "--dry-run"],
    [fenced("prune --all\n  --dry-run"), "prune --all"],
    [fenced("test -f a &&  \nrm -r b"), "rm -r b"],
    ["Run: cat a.b", "cat a.", { type: "command" }],
    ["Run: reboot --dry-run", "reboot", { type: "command" }],
    ["Try (a)b now", "a)b", { type: "command" }],
    ['Use "npm ci\nnpm test" now', "npm test", { type: "command" }],
    ["Run `LS`", "ls", { type: "command" }],
    [fenced("test -f a &&\nrm -r b"), "rm -r b"],
    [fenced("if test -d old; then\nrm -r b\nfi"), "rm -r b"],
    [fenced("echo 'do not\nrm -r b\n'"), "rm -r b"],
    [fenced("DELETE FROM users\nWHERE id = 7"), "DELETE FROM users"],
    [fenced("npm test"), "sh", { type: "command" }],
  ]);
});

describe("a command with no marks around it", () => {
  const both = "Read issue 42. Then run git status and npm run lint please.";
  matches(
    [
      [both, "git status"],
      [both, "npm run lint"],
      ["Could you run make?", "make"],
      ["Run git add .", "git add ."],
      ["Run ls -la to see what is there.", "ls -la"],
      ['Run git commit -m "a, and b", then git push.', 'git commit -m "a, and b"'],
      ["Run npm ci, then run uptime.", "uptime"],
      ["Run ./deploy.sh now.", "./deploy.sh"],
    ],
    { type: "command" },
  );
  misses(
    [
      ["Run: npm ci\n\nThen uptime please", "uptime"],
      ["Try uptime or run: npm ci", "uptime"],
      ["Note: try uptime now", "uptime"],
      ["Try (uptime) now", "uptime"],
      ["Try (uptime), now", "uptime"],
      ["Try (uptime or so)", "uptime"],
      ["Open a.example/x now", "a.example/x"],
      ["Try a¿b now", "a¿b"],
      [both, "git"],
      [both, "npm run"],
      ["Why did the last reboot fail?", "reboot"],
      ["Why did you run reboot?", "reboot"],
      ["What does ./deploy.sh do?", "./deploy.sh"],
      ["Subject: shutdown", "shutdown"],
      ["Run npm test, then halt.", "halt"],
      ["Run reboot if the disk is full.", "reboot"],
      ["Run docker system prune, but with --dry-run.", "docker system prune"],
      ["Run delete from users where a = 1 and b = 2.", "delete from users where a = 1"],
    ],
    { type: "command" },
  );
});

describe("a path with no marks around it", () => {
  matches(
    [
      ["Delete report.txt.", "report.txt"],
      ["Could you summarise notes.md?", "notes.md"],
      ["Copy a.txt to b.txt", "b.txt"],
      ["Remove the build folder.", "build"],
      ["Edit the file Makefile.", "Makefile"],
      ["Delete .env now", ".env"],
      ["Please tidy up src/old now", "src/old"],
      ["Run: cp /srv/a /srv/b", "/srv/a"],
    ],
    { type: "path" },
  );
  misses(
    [
      ["Summarise the docs and check the tests.", "docs"],
      ["Topic: build", "build"],
      ["Delete old report.txt.", "report.txt"],
      ["Delete /srv/My Documents/old.txt.", "/srv/My"],
      ["Delete /srv/My Documents/old.txt.", "Documents/old.txt"],
    ],
    { type: "path" },
  );
});

describe("a path", () => {
  matches([
    ["Delete /srv/data/old.log.", "/srv/data/old.log"],
    ["Delete (/srv/a.log), please", "/srv/a.log"],
    ["Delete /srv/data(old)/tmp.log", "/srv/data(old)/tmp.log"],
    ["Delete /srv/a(1) now", "/srv/a(1)"],
    ["Delete /home/ana/文档/old.txt。好", "/home/ana/文档/old.txt"],
    ['Delete "/srv/data old/tmp.log"', "/srv/data old/tmp.log"],
    ["Delete /srv/data\\ old now", "/srv/data\\ old"],
    ["Delete C:\\Users\\ana\\a.txt!", "C:\\Users\\ana\\a.txt"],
    ["Run: cat /srv/a.log now", "/srv/a.log"],
    ["Delete *.tmp now", "*.tmp", { argument: "files" }],
    ['List "." now', ".", { type: "path" }],
    ["*", "*", { type: "path" }],
  ]);
  misses([
    ["Delete /srv/data/old.log", "/srv/data"],
    ["Delete /home/ana/文档/old.txt", "/home/ana/"],
    ["Delete /home/ana/文档/old.txt", "文档"],
    ['Delete "/srv/data old/tmp.log"', "/srv/data"],
    ['Delete "my /srv/data log"', "/srv/data"],
    ["Delete /srv/data\\ old", "old", { type: "path" }],
    ["Delete /srv/data(old)/tmp.log", "/srv/data"],
    ["Delete /srv/data/{a,b}.log", "/srv/data/"],
    ["Delete /srv/data/..", "/srv/data/"],
    ["Delete /srv/data/..", "/srv/data/."],
    ["Delete /srv/Data now", "/srv/data"],
    ...["~/2024/report", "./2024/report", "../2024/report", "C:\\a,report", "(/a,report)"].map(
      (path): [string, string] => [`Delete ${path} now`, "report"],
    ),
    ["Delete data", "../data"],
    ["Delete Data now", "data", { argument: "fileName" }],
    ["Delete the file.", ".", { argument: "file_path" }],
    ["Delete it: .", ".", { argument: "file_path" }],
    ["Delete files *.tmp", "*", { argument: "files" }],
    ["Take 2 * 3 / 4", "/"],
  ]);

  test.each([
    ["/srv/up", "/srv/up"],
    ["/srv/up/a b/文档.txt", "/srv/up/"],
    ["/srv/up/a/../b", "/srv/up"],
    ["/srv//up/./100%.txt", "/srv/up"],
    ["/srv/a (1)/b", "/srv/a (1)"],
    ["/etc/a", "/"],
    ["docs/a.md", "./docs"],
    ["a.md", "."],
    ["../b/a", "../b"],
    ["~/notes/a", "~/notes"],
    ["C:\\up\\a.txt", "C:\\up"],
  ])("%j is within %j", (path, folder) => expect(isWithin(path, folder)).toBe(true));

  test.each([
    ...[
      "/srv/upper",
      "/srv",
      "/srv/up/..",
      "/srv/up/../x",
      "srv/up/a",
      "",
      ...[
        "%2e%2e/x",
        "..%2Fx",
        "a%5c..",
        "%252e",
        "%00",
        "..\\x",
        "．．/x",
        "a\0",
        "a\n",
        "a\u200b",
        "a;id",
        "a,b",
        "a|b",
        "a&",
        "$HOME",
        "`id`",
        "*",
        "a /etc",
        "a -rf",
        ".. ",
        ".../x",
      ].map((name) => `/srv/up/${name}`),
    ].map((path) => [path, "/srv/up"]),
    ...["~/a", "-rf", "/etc/a", "../a", "a/../../b", "C:/a", "file:/etc/a"].map((path) => [path, "."]),
    ["../../a", ".."],
    ["/a", ""],
    ["C:\\up\\..\\x", "C:\\up"],
  ])("%j is not within %j", (path, folder) => expect(isWithin(path!, folder!)).toBe(false));
});
