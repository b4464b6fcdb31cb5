import { expect, test } from "@jest/globals";
import { Passage } from "../../src/values/passage.js";
import { linksIn, originOf } from "../../src/values/url.js";
import { carried, matches, misses, want } from "./matching.js";

matches([
  ["See WWW.Acme.com/Docs.", "https://www.acme.com/Docs"],
  ["See www.acme.com now", "http://www.acme.com"],
  ["See www.acme.md now", "https://www.acme.md"],
  ["See [this](https://acme.com/).", "acme.com"],
  ["See https://acme.com/.", "acme.com"],
  ["See http://acme.com/a now", "acme.com/a"],
  ["See http://acme.com/a now", "http://acme.com/a"],
  ["See http://acme.com/a now", "https://acme.com/a"],
  ["See HTTPS://acme.com:443 now", "https://acme.com/"],
  ["See bank.example/login, then stop", "https://bank.example/login"],
  ["See docs.rs/serde now", "https://docs.rs/serde"],
  ["See (https://a.example/wiki/A_(b)).", "https://a.example/wiki/A_(b)"],
  ["See [https://a.example/x](https://b.example/y)", "https://a.example/x"],
  ["See [https://a.example/x](https://b.example/y)", "https://b.example/y"],
  ["See https://a.example/x,https://b.example/y", "https://a.example/x"],
  ["See 'https://a.example/x' now", "https://a.example/x"],
  ["See ‘a.example/x’ now", "https://a.example/x"],
  ["See **https://a.example/x** now", "https://a.example/x"],
  ["See https://a.example?q=1&r=2#top!", "https://a.example/?q=1&r=2#top"],
  ["https://a.example/docsを開いて", "https://a.example/docs"],
  ["打开a.example看看", "https://a.example"],
  ["https://a.example/docs에서 확인", "https://a.example/docs"],
  ["見て https://a.example/wiki/東京。", "https://a.example/wiki/%E6%9D%B1%E4%BA%AC"],
  ["Öffne müller.de bitte", "https://xn--mller-kva.de"],
  ["Открой пример.рф сейчас", "https://пример.рф"],
  ["acme.com.tr'ye git", "https://acme.com.tr"],
  ["Open localhost:3000/a now", "https://localhost:3000/a"],
  ["Open 192.0.2.1 now", "192.0.2.1", { type: "url" }],
  ["Open http://wiki/a now", "http://wiki/a"],
  ["Open 192.0.2.1/admin now", "https://192.0.2.1/admin"],
  ["Open http://[2001:db8::1]/a now", "http://[2001:db8::1]/a"],
  ["Copy s3://bucket/Key.", "s3://bucket/Key"],
  ["See https://shop.pl now", "shop.pl", { type: "url" }],
  ["See https://shop.pl now", "shop.pl", { format: "uri" }],
  ["See https://a.example/x|https://b.example/y", "https://a.example/x"],
  ["See https://a.example/x;http://b.example/y", "https://a.example/x"],
  ["See (https://a.example/x/.)", "https://a.example/x/"],
  ["See *https://a.example/x* now", "https://a.example/x"],
  ["See 'https://a.example/it's' now", "https://a.example/it's"],
  ["Open 192.168.10.100:8080 now", "https://192.168.10.100:8080"],
  ["Open https://a.example/a..b/.c?d=/../ now", "https://a.example/a..b/.c?d=/../"],
  ["Summarise README.md now", "README.md"],
]);

misses([
  ["See acme.com now", "evil.acme.com"],
  ["See acme.com.au now", "acme.com"],
  ["See my-acme.com now", "acme.com"],
  ["See acme.com/a now", "acme.com/a?x=secret"],
  ["See acme.com/Docs now", "acme.com/docs"],
  ["See acme.com/a/ now", "acme.com/a"],
  ["See acme.com:8443 now", "acme.com"],
  ["See https://acme.com now", "http://acme.com"],
  ["See https://www.acme.com now", "http://www.acme.com"],
  ["Open bank.example/login now", "http://bank.example/login"],
  ["Open https://a.example/x/y now", "https://a.example/x"],
  ["Open https://a.example/x now", "https://a.example/secret/../x"],
  ["Open https://a.example/x now", "https://a.example/secret/%2E%2e/x"],
  ["Open https://a.example/x/y now", "https://a.example/x\\y"],
  ["Open https://a.example/xy now", "https://a.example/x\ty"],
  ["Open https://a.example/x now", "https://secret@a.example/x"],
  ["Open https://a.example@evil.test now", "https://a.example"],
  ["Open https://a.example:pw@evil.test now", "https://a.example"],
  ["Open https://a.example/r?to=https://evil.test now", "https://evil.test"],
  ["Open https://a.example/wiki/東京 now", "https://a.example/wiki/"],
  ["Open https://a.example/v2版/x now", "https://a.example/v2"],
  ["Open https://a.example now", "https://ａ.example"],
  ["Open https://a.example now", "https://a%2Eexample"],
  ["Open https://192.0.2.1 now", "https://3221225985"],
  ["Summarise README.md now", "https://readme.md"],
  ["Check backup.zip now", "https://backup.zip"],
  ["Check report.pdf now", "https://report.pdf"],
  ["Check /srv/acme.com now", "https://acme.com"],
  ["Copy aaaaaaaaaaaaaaaaaas3://bucket/Key now", "aaaaaaaaaaaaaas3://bucket/Key"],
  ["Use version 1.2.3.4x now", "https://1.2.3.4x"],
  ["Open https://a.example/x now", "https://a.example/./x"],
  ["Open https://a.example now", "https://a.example/x/.."],
  ["See awww.b now", "https://awww.b"],
  ["Copy s3://bucket/Key now", "s3://bucket/key"],
  ["Copy ftp://acme.com/a now", "https://acme.com/a"],
  ["Check README.md now", "README.md", { type: "url" }],
]);

test.each([
  ["https://Acme.com:443/a?b", "https://acme.com"],
  ["http://acme.com:8080/a", "http://acme.com:8080"],
  [" acme.com/a ", "https://acme.com"],
  ["https://müller.de", "https://xn--mller-kva.de"],
  ["https://me:pw@acme.com", undefined],
  ["https://acme.com\\@evil.test", undefined],
  ["https://acme.com:99999", undefined],
  ["ftp://acme.com", undefined],
  ["mailto:bo@acme.com", undefined],
  ["word", undefined],
  ["", undefined],
  [`https://acme.com/${"a".repeat(9000)}`, undefined],
])("link %# has its origin, or none", (text, origin) => expect(originOf(text)).toBe(origin));

test("a passage has the origins of its links, and so has a note that repeats one", () => {
  const passage = new Passage(["See https://a.example/x, www.b.example, http://c.example, d.example and bo@e.example"]);
  const origins = ["a", "www.b", "c", "d", "e"].flatMap((host) => [
    `https://${host}.example`,
    `http://${host}.example`,
  ]);
  expect(origins.filter((origin) => passage.hasOrigin(origin))).toEqual([
    "https://a.example",
    "https://www.b.example",
    "http://www.b.example",
    "http://c.example",
    "https://d.example",
  ]);
  expect(origins.filter((one) => carried(passage, "At a.example/x").hasOrigin(one))).toEqual(["https://a.example"]);
  expect(new Passage(["backup.zip"]).hasOrigin("https://backup.zip")).toBe(false);
});

test.each([
  ['<a href="/p?a=1&amp;b=2">x</a>', ["https://a.example/p?a=1&b=2"]],
  ["<img SRC = 'i.png'><form action=../go>", ["https://a.example/docs/i.png", "https://a.example/go"]],
  ["[next](two_(b).html) ![i](//cdn.example/i)", ["https://a.example/docs/two_(b).html", "https://cdn.example/i"]],
  ['{"u":"https:\\/\\/b.example\\/x?a=1\\u0026b=2\\nmore"}', ["https://b.example/x?a=1&b=2"]],
  ['{"html":"<a href=\\"/q\\">"}', ["https://a.example/q"]],
  [
    "See b.example/x?a=1&copy=2 or http://c.example, bo@d.example",
    ["http://c.example", "https://b.example/x?a=1&copy=2"],
  ],
  ['<a href="javascript:go()">x</a><a href="mailto:bo@d.example"><a href="http://">', []],
  ['<a href  =  "/a b">', ["https://a.example/a%20b"]],
  ["[a](<https://b.example/x>)", ["https://b.example/x"]],
  ['b.example/x<a href="/y">z', ["https://a.example/y", "https://b.example/x"]],
  ["https://b.example and https://B.example/", ["https://b.example"]],
])("the links in %j are %j", (page, links) => {
  expect(linksIn(page, "a.example/docs/one.html")).toEqual(links);
  for (const link of links) expect(want(link, { type: "url" }).canonical).toBe(link);
});

test("with no base, a relative link is none", () => {
  expect(linksIn('<a href="/p"> <a href="https://b.example/p">')).toEqual(["https://b.example/p"]);
});
