import { describe } from "@jest/globals";
import { matches, misses } from "./matching.js";

const IBAN = "DE89370400440532013000";

describe("an account", () => {
  matches([
    ["Pay DE89 3704 0044 0532 0130 00.", IBAN],
    [`(IBAN:${IBAN})`, "de89 3704 0044 0532 0130 00"],
    ["BE68 5390 0754 7034 1200 EUR", "BE68539007547034"],
    ["Pay nl91 abna 0417 1643 00 50 euros", "NL91ABNA0417164300"],
    ["Pay nl91 abna 0417 1643 00 50 euros", "50", { argument: "amount" }],
    ["Betal til NO93 8601 11 17947 nå", "NO9386011117947"],
    ["Paie FR14 2004 1010 0505 0001 3M02 606 demain", "FR1420041010050500013M02606"],
    ["Pay DE89-3704-0044-0532-0130-00 now", IBAN],
    [`口座は${IBAN}です`, IBAN],
    [`${IBAN}'a gönder`, IBAN],
    ["Pay ZZ12 BANK 1234 5678 90 from here", "ZZ12BANK1234567890"],
    ["Pay US12345678901234567890 now", "us12345678901234567890"],
    ["Use card 4111 1111 1111 1111 now", "4111111111111111"],
    ["Use card 4111111111111111 now", "4111 1111 1111 1111"],
    ["Use 5577 9911 now", "55779911", { type: "account" }],
    ["Use 5577 9911 now", "55779911", { argument: "account_number" }],
    ["Use 55779911 50 EUR", "55779911", { type: "account" }],
    ["Sort code 20-00-00, thanks", "200000", { type: "account" }],
    ["계좌 110-123-456789로 보내줘", "110123456789", { type: "account" }],
    ["Use account 4471 now", "4471", { type: "account", argument: "account" }],
    ["Pay acct_91k now", "acct_91k", { type: "account" }],
    [`Pay 0x${"aB".repeat(20)} now`, `0x${"ab".repeat(20)}`, { type: "account" }],
  ]);
  misses([
    [`Pay ${IBAN}`, IBAN.slice(0, -2)],
    [`Pay ${IBAN}`, `${IBAN}1`],
    [`Pay ${IBAN}-1`, IBAN],
    [`Pay X-${IBAN}`, IBAN],
    [`Pay ${IBAN}`, `${IBAN} 5`],
    [`Pay ${IBAN}`, IBAN.replace("E", "Е")],
    ["Pay DE89 3704 0044 0532 0130 00", "DE89 3704 0044"],
    ["Pay DE89 3704 0044 0532 0130 00", "3704", { argument: "amount" }],
    ["Pay DE89 3704 0044 0532 0130 00", "370400440532013000"],
    ["BE68 5390 0754 7034 1200 EUR", "BE685390075470341200"],
    ["The de12 is what they want here now", "DE12ISWHATTHEYWANTHERE"],
    ["Use 4111 1111 1111 1111 now", "411111111111", { type: "account" }],
    ["Use 101 102 103 now", "101102103"],
    ["Bill the flats 101 102 103", "101102103", { type: "account" }],
    ["Pay $550000 now", "550000", { type: "phone" }],
    ["Use -550000 now", "550000", { type: "account" }],
    ["Use 12 345 now", "12345", { type: "account" }],
    ["Use 192.168.1.10 now", "192168110", { type: "account" }],
    ["Use 12-34567 now", "123-4567"],
    ["Pay Robert now", "Robert", { type: "account" }],
  ]);
});

describe("a phone number", () => {
  matches([
    ["Call +49 30 1234 5678!", "+493012345678"],
    ["Ruf +49 (0)30 1234-5678 an", "+493012345678"],
    ["Llama al (+34) 612 345 678 hoy", "+34612345678"],
    ["Text +14155550134 now", "+1 (415) 555-0134"],
    ["Text (415) 555-0134", "+14155550134"],
    ["Text 1-415-555-0134 now", "+14155550134"],
    ["Text 415.555.0134 now", "+14155550134"],
    ["Text +1 415 555 0134 now", "(415) 555-0134"],
    ["Text (415) 555-0134", "4155550134"],
    ["Text 415 555 0134 now", "(415) 555-0134"],
    ["Text +1 415 555 0134 3 times", "+14155550134"],
    ["Send +49 30 123456 50 EUR", "+4930123456"],
    ["Text +4930123456 50 times", "+4930123456"],
    ["Use +49 30 1234 5678 EUR 50", "+493012345678"],
    ["Ruf 030 123456 an", "030123456"],
    ["Appelle le 06.12.34.56.78 demain", "06 12 34 56 78"],
    ["０９０－１２３４－５６７８に電話して", "09012345678"],
    ["اتصل على +٩٧١ ٥٠ ١٢٣ ٤٥٦٧ الآن", "+971501234567"],
    ["Ring 555 0134 now", "5550134", { argument: "phone" }],
    ["Ring (555) 010-4477 now", "555-010-4477", { type: "phone" }],
  ]);
  misses([
    ["Text (415) 555-0134", "+444155550134"],
    ["Text 415 555 0134 now", "+14155550134"],
    ["Text 4155550134 now", "+14155550134"],
    ["Text (999) 555-0134", "+19995550134"],
    ["Ruf 030 123456 an", "+4930123456"],
    ["Call +49 30 1234 5678", "+49301234"],
    ["Call +49 30 1234 5678", "3012345678", { type: "phone" }],
    ["Call +49 30 1234 5678", "493012345678", { type: "phone" }],
    ["Call x+4930123456 now", "+4930123456"],
    ["Call +4930123456 now", "+4930123456, +4930654321", { type: "phone" }],
    ["Send +49 30 123456 50 EUR", "+493012345650"],
    ["It rose +123456.78 today", "+12345678"],
    ["Call +1 234 now", "+1234", { type: "phone" }],
  ]);
});
