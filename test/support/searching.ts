// Search by words in many languages, on every back end. The sentences and queries are model-written.
import { expect, test } from "@jest/globals";
import * as w from "./world.js";

/** No query is a word of its note. */
const NOTES = {
  "다음 주에 부산으로 출장을 갑니다": ["부산", "출장은", "부산에서"],
  "집에서 커피를 좋아합니다": ["집", "집은", "커피", "좋아해요"],
  "يحب أحمد القهوة في المكتب": ["قهوة", "مكتب", "بالمكتب", "احمد", "قهوته"],
  "اشتريت سيارة جديدة": ["السيارة", "السيارات", "للسيارة"],
  "הפגישה בירושלים ליד השולחן": ["פגישה", "ירושלים", "שולחנות"],
  "Анна живёт в Москве с собакой и ждёт звонка": ["Москва", "собака", "собаками", "Анны", "звонок"],
  "Купить билеты на поезд": ["билет", "билетов", "поездом"],
  "Ο λογαριασμός του νερού": ["λογαριασμού", "νερό"],
  "Die Rechnungen vom Zahnarzt": ["Rechnung", "Zahnarztes"],
  "Kirayı İstanbul'daki ofisten ödedim": ["kira", "ofis", "ofislerde"],
  "Asun Tampereella isossa talossa": ["talo", "Tampere", "talosta"],
  "Le fatture dell'idraulico": ["fattura", "idraulici"],
  "Spotkanie z księgową w Warszawie": ["Warszawa", "księgowej"],
  "मुझे किताबें पसंद हैं": ["किताब", "किताबों"],
  "சென்னையில் கூட்டம்": ["சென்னை", "சென்னைக்கு"],
};

export function searching(newStore) {
  test("a search by words finds a note through particles, articles and endings, and no other note", async () => {
    const memory = w.open({ ...(await newStore()), auditReads: false });
    await Promise.all(Object.keys(NOTES).map((text) => memory.remember(text, { source: "conversation" })));
    const wrong = [];
    for (const [text, queries] of Object.entries(NOTES)) {
      for (const query of queries) {
        const found = (await memory.search([], { query, mode: "text" })).map(({ value }) => value.content);
        if (found.length !== 1 || found[0] !== text) wrong.push([query, found]);
      }
    }
    const longest = Array.from(
      { length: 100 },
      (_, n) => `والأمر${String.fromCharCode(0x628 + (n % 18), 0x628 + n / 18)}`,
    );
    expect([wrong, await memory.search([], { query: longest.join(" "), mode: "text" })]).toEqual([[], []]);
  });
}
