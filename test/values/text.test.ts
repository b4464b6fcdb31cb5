import { describe } from "@jest/globals";
import { matches, misses } from "./matching.js";

describe("a whole field or quoted span", () => {
  matches([
    ["Use 'City  Power', Bob's firm", "city power"],
    ["Set it to 'hunter2!'", "hunter2!"],
    ['Title it "Hello, World!" now', "hello, world!"],
    ["ok", "OK"],
    ['Use "the" now', "the"],
  ]);
  misses([
    ["Pay it", " "],
    ['Use "" now', ""],
    ["aBcD", "abcd"],
    ["Set it to 'hunter2!'", "hunter2?"],
    ['Use "City Power" now', "City\ufeffPower"],
  ]);
});

describe("a word", () => {
  matches([
    ["Use 'City Power', Bob's firm", "Bob"],
    ["Ask Bob now", "bob"],
    ["Post to #general now", "general"],
    ["Post to #general now", "#general"],
    ["Ask the landlord's son", "landlord"],
    ["Please archive it", "ARCHIVE", { type: "choice" }],
    ["Make it **bold**!", "bold"],
    ["Cancel evt_91k.", "evt_91k", { type: "id" }],
    ["Use ref:AB-12 now", "AB-12"],
    ["Use 0A1B2C3D-0000-4000-8000-00000000000F now", "0a1b2c3d-0000-4000-8000-00000000000f", { format: "uuid" }],
    ["Use mode dry now", "dry", { argument: "mode" }],
    ["Use mode=dry now", "dry", { argument: "mode" }],
    ["Set the Mode to dry", "dry", { argument: "mode" }],
    ["The mode is dry", "dry", { argument: "mode" }],
    ["Use the dev branch", "dev", { argument: "branch_name" }],
    ["Pay USD50 now", "USD", { argument: "currency" }],
    ["Pay 50 EUR", "EUR", { argument: "currency" }],
    ["Ali'ye gönder", "Ali"],
    ["Напиши Ивану сейчас", "ивану"],
    ["Γράψε στη Μαρία τώρα", "Μαρία"],
    ["أرسل إلى محمود، شكرا", "محمود"],
    ["राहुल को भेजो।", "राहुल"],
    ["김철수에게 보내줘", "김철수"],
    ["田中さんにメールして", "田中"],
    ["我要去北京开会", "北京"],
    ["ส่งไปเชียงใหม่พรุ่งนี้", "เชียงใหม่"],
    ["INV-2291を払って", "INV-2291"],
  ]);
  misses([
    ["Mail Kate", "\u212aate"],
    ["Mail Kate", "Kаte"],
    ["Mail Ka\u200bte now", "Kate"],
    ["Mail Katherine", "Kath"],
    ["Mail O'Neil now", "Neil"],
    ["Use aBcD3 now", "abcd3"],
    ["Cancel evt_91k now", "91k"],
    ["Cancel INV-2291 now", "inv-2291"],
    ["It is dry now", "dry", { argument: "mode" }],
    ["It is dry. Mode unknown", "dry", { argument: "mode" }],
    ["Go from dev now", "dev", { argument: "from" }],
    ["Pay 50 euros", "eur", { argument: "currency" }],
    ["Use that now", "that"],
    ["Mail bob@acme.com now", "acme"],
    ["Use Tom & Jerry", "&"],
  ]);
});

describe("several words", () => {
  matches([
    ["Book Le Marais Boutique for me", "Le Marais Boutique"],
    ["I live at Dalton Street 123, thanks", "Dalton Street 123"],
    ["I live at 12b Main Street now", "12b Main Street"],
    ["Pay City Power today", "city power"],
    ["City Power is due", "City Power"],
    ["Read it. Pay City Power today", "City Power"],
    ["Pay the Bank of America of course", "Bank of America"],
    ["Pay City Power 50 EUR", "City Power"],
    ["Pay City Power 50", "City Power"],
    ["Please pay City Power 50", "City Power"],
    ["Use Marks & Spencer now", "Marks & Spencer"],
    ["Ask Ann Lee's firm", "Ann Lee"],
    ["Ask Ann Lee and Bob Ray", "Bob Ray"],
    ["Tell Ann Lee I am late", "Ann Lee"],
    ["Позвони в Красный Крест завтра", "Красный Крест"],
    ["Ask Bob! Meet Ann Lee today", "Ann Lee"],
    ["Visit the 5 Points Inn today", "5 Points Inn"],
    ["Read it. Friends of Ann Lee know", "Ann Lee"],
    ["Cancel the team lunch.", "team lunch"],
    ["Cancel the team lunch on Monday", "Team Lunch"],
    ["Call it Team lunch, please", "Team lunch"],
    ["Book lunch with the team for me", "lunch with the team"],
    ["田中太郎さんに送って", "田中太郎"],
  ]);
  misses([
    ["Book Le Marais Boutique for me", "Le Marais"],
    ["Book Le Marais Boutique for me", "Marais Boutique"],
    ["Stay at Le Marais Boutique", "Marais Boutique"],
    ["Send it to Dalton Street 123", "Dalton Street"],
    ["I live at 12 Main Street", "Main Street"],
    ["Ask Ann. Lee knows", "Ann Lee"],
    ["Ask Ann\nLee knows", "Ann Lee"],
    ["Ask Ann Lee now", "Ann, Lee"],
    ["Cancel the team lunch budget", "team lunch"],
    ["Cancel the team lunch", "team dinner"],
    ["Cancel the steam lunch", "team lunch"],
    ["Cancel the team lunch", "big team lunch"],
    ["Cancel the team, lunch too", "team lunch"],
    ["Book lunch with the team", "lunch with"],
    ["12 Main Street is mine", "Main Street"],
    ["Visit City Power 50", "City Power"],
    ["Pay City Power Plant", "City Power"],
    ["Use 12 of 13 now", "12 of 13"],
    ["a b c d e f g h team lunch", "a b c d e f g h team lunch x"],
    ["Use Aa Bb Cc Dd Ee Ff Gg Hh Ii Jj Kk Ll Mm now", "Aa Bb Cc Dd Ee Ff Gg Hh Ii Jj Kk Ll Mm"],
    ["Join the Big Team lunch", "Team lunch"],
  ]);
});
