import { matches, misses, type Row } from "./matching.js";

const BO = "bo@x.example";
const spellings: Row[] = [
  ...[
    `Mail <${BO}>, thanks`,
    "Mail Bo@X.Example.",
    `${BO}에게 보내줘`,
    `확인하고${BO}에게`,
    `メールを確認して、${BO}に送って`,
    `发给${BO}说我迟到。`,
    `发给${BO}.然后等`,
    `ส่งถึง${BO}ด้วย`,
    `أرسل إلى ${BO}، شكرا`,
    `שלח ל-${BO} בבקשה`,
    `إلى \u200e${BO}\u200f الآن`,
    `भेजो ${BO}।`,
    `Schick es an „${BO}“`,
    `Écris à « ${BO} » !`,
    `¿Escribes a ${BO}?`,
    `${BO}'ye yaz`,
    `Напиши на ${BO}, пожалуйста`,
    `See mailto:${BO}`,
    `Use to=${BO} now`,
    `Mail **${BO}** now`,
    `Mail al@x.example,${BO};cy@x.example`,
    `Mail [Bo](mailto:${BO})`,
  ].map((text): Row => [text, BO]),
  ["Mail bob@acme.com now", " BOB@ACME.COM "],
  ["Mail o'neil+x@shop.example now", "o'neil+x@shop.example"],
  ["Schreib an Jörg@Müller.de, dass", "jörg@xn--mller-kva.de"],
  ["Mail a@xn--mller-kva.de now", "a@müller.de"],
  ["Пиши иван@почта.рф сейчас", "иван@почта.рф"],
  ["宛先 田中@例え.jp です", "田中@例え.jp"],
  ["发给 a@mail.example.中国 吧", "a@mail.example.中国"],
];
matches(spellings);
matches(spellings.slice(0, 3), { type: "email" });
matches([['Mail "a@x.example, b@x.example"', "a@x.example, b@x.example"]], { type: "email" });

misses([
  ["Mail bob@acme.com now", "bob@аcme.com"],
  ["Mail bоb@acme.com now", "b@acme.com"],
  ["Mail kim@a.example now", "\u212aim@a.example"],
  ["Mail a@kim.example now", "a@\u212aim.example"],
  ["Mail bob@acme.com now", "bob@ａcme.com"],
  ["Mail bob@acme.com now", "bob@ac\u200bme.com"],
  ["Mail bob@acme.com now", "bob@acme.com\ufeff"],
  ["Mail jim\u200bbob@acme.com now", "bob@acme.com"],
  ["Mail bob@acme.co\u200bm now", "bob@acme.co"],
  ["Mail bob@acme.com now", "acme.com"],
  ["Mail bob@acme.com.au now", "bob@acme.com"],
  ["Mail bob@acme.com@evil.test now", "bob@acme.com"],
  ["Mail o'bob@acme.com and jim.bob@acme.com", "bob@acme.com"],
  ["Mail ana+x@shop.example now", "x@shop.example"],
  ["Mail srs=x@shop.example now", "x@shop.example"],
  ["Mail bob at acme.com", "bob@acme.com"],
  ["See social.example/bob@acme.com now", "bob@acme.com"],
  ["See https://bob@acme.com now", "bob@acme.com"],
  ["Mail bob@acme.com or eve@acme.com", "bob@acme.com,eve@acme.com"],
  ["Mail bob1@acme.com now", "bob١@acme.com"],
]);
misses(
  [
    ["Mail a@x.example, b@x.example", "a@x.example, b@x.example"],
    ["Mail a@x.example now", "Eve a@x.example"],
    ["Mail Robert now", "Robert"],
    ['Mail "Robert" now', "robert"],
  ],
  { type: "email" },
);
