// Search by words in many languages, and hybrid search, on every back end. The sentences and queries are model-written.
import { describe, expect, test } from "@jest/globals";
import * as w from "./world.js";

/** No query is a word of its note. */
const NOTES = {
  "She is running to the organizers' dinner, having tried twice": ["run", "organize", "try"],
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

  test.each([
    ["the whole store", ["n", "ann"], ["n", "ben"], []],
    ["a prefix of both users", ["n", "ann"], ["n", "ben"], ["n"]],
    ["a deep namespace of their own", [..."abcd", "ann"], [..."abcd", "ben"], [..."abcd", "ann"]],
  ])("another user's notes do not change the order of a search by words in %s", async (_, anns, bens, prefix) => {
    const memory = w.open({ ...(await newStore()), auditReads: false });
    const [ann, ben] = ["ann", "ben"].map((user_id) => memory.for({ configurable: { user_id } }));
    for (const text of ["cancer", "diabetes", "asthma"]) await ann.put(anns, text, { text });
    const keys = async () =>
      (await ann.search(prefix, { query: "cancer diabetes asthma", mode: "text" })).map(({ key }) => key);
    const before = await keys();
    await ben.put(bens, "short", { text: "I have asthma" });
    const whileWaiting = await keys();
    // So many words that SQLite indexes all that wait.
    for (const key of "abcdefgh")
      await ben.put(bens, key, { text: Array.from({ length: 1500 }, (_, n) => key + n).join(" ") });
    expect([before.length, whileWaiting, await keys()]).toEqual([3, before, before]);
  });

  describe("a hybrid search", () => {
    /** A note's cosine with any query is the number in its field `near`. */
    const embedDocuments = async (texts) => texts.map((near) => [Number(near), Math.sqrt(1 - near ** 2)]);
    const index = { dims: 2, fields: ["near"], embeddings: { embedDocuments, embedQuery: async () => [1, 0] } };
    const query = "invoice ZX4471";

    async function invoices() {
      const store = w.open({ ...(await newStore()), index, auditReads: false });
      const [memory, other] = ["ours", "other"].map((tenant_id) => store.for({ configurable: { tenant_id } }));
      await Promise.all([
        memory.put(["n"], "bill", { text: "The bill is late", near: 0.8 }),
        memory.put(["n"], "other", { text: "Invoices go to Ann", near: 0.7 }),
        memory.put(["n"], "exact", { text: "Invoice ZX4471", near: 0.5 }),
        memory.put(["n"], "far", { text: "Tea", near: 0.1 }),
        memory.put(["n"], "unembedded", { text: "ZX4471" }),
        memory.put(["m"], "outside", { text: query, near: 1 }),
        other.put(["n"], "exact", { text: query, near: 1 }),
      ]);
      const search = (more) => memory.search(["n"], { query, mode: "hybrid", ...more });
      return { memory, search, keys: async (more) => (await search(more)).map(({ key }) => key).join(" ") };
    }

    test("weighs meaning against words, and honours PostgresStore's options", async () => {
      const { search, keys } = await invoices();
      expect((await search()).map(({ key, score }) => [key, score])).toEqual([
        ["exact", expect.closeTo(0.7 * 0.5 + 0.3)],
        ["other", expect.closeTo(0.7 * 0.7 + 0.15)],
        ["bill", expect.closeTo(0.7 * 0.8)],
        ["unembedded", expect.closeTo(0.15)],
        ["far", expect.closeTo(0.7 * 0.1)],
      ]);
      expect(await keys({ vectorWeight: 1 })).toBe("bill other exact far unembedded");
      expect(await keys({ vectorWeight: 0 })).toBe("exact other unembedded bill far");
      expect(await keys({ similarityThreshold: 0.75 })).toBe("exact bill");
      expect(await keys({ filter: { near: { $gt: 0.6 } } })).toBe("other bill");
      expect(await keys({ query: "?!", limit: 2 })).toBe("bill other");
    });

    test("gives each memory once over its pages, in the order of one long page", async () => {
      const { memory, search } = await invoices();
      const text = (n) => ["Invoice", "Invoice for tea", "Tea"][n % 3];
      await Promise.all(
        Array.from({ length: 90 }, (_, n) => memory.put(["n"], `${n}`, { text: text(n), near: n / 97 })),
      );
      const pages = [];
      for (let offset = 0; offset < 100; offset += 20) pages.push(...(await search({ offset, limit: 20 })));
      expect([pages, pages.length]).toEqual([await search({ limit: Infinity }), 95]);
    });

    test("is what recall uses, and its scores tell nothing of another user's notes", async () => {
      const near = (text) => (text.includes("bill") ? 0.8 : 0.5);
      const embeddings = { ...index.embeddings, embedDocuments: (texts) => embedDocuments(texts.map(near)) };
      const memory = w.open({ ...(await newStore()), index: { dims: 2, embeddings } });
      const ann = { configurable: { user_id: "ann" } };
      const save = (user, text) => memory.remember(text, { source: "conversation", user });
      const recalled = async () =>
        (await memory.asRetriever().invoke(query, ann)).map(({ metadata }) => [metadata.value.content, metadata.score]);
      for (const text of ["The bill is late", "Invoice ZX4471", "An invoice"]) await save("ann", text);
      const before = await recalled();
      expect(before.map(([text]) => text)).toEqual(["Invoice ZX4471", "The bill is late", "An invoice"]);
      await save("ben", "ZX4471 is mine");
      expect(await recalled()).toEqual(before);
    });
  });
}
