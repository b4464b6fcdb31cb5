// npm run faults [-- --kills 200]. Breaks things under 8 writer processes, and checks that no acknowledged write is
// lost and that no crash is taken for tampering. With PG_BIN set it does so on PostgreSQL too, on a server of its own.
// The full disk is a tmpfs, which only root can mount.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { LineageMemory } from "../../dist/esm/index.js";
import { proxyFor } from "../support/proxy.mjs";
import { largeStore } from "./large.mjs";

const WRITERS = 8;
const kills = Number(parseArgs({ options: { kills: { type: "string", default: "200" } } }).values.kills);

async function until(what, condition) {
  for (const deadline = Date.now() + 120_000; !condition(); await sleep(5))
    assert(Date.now() < deadline, `Timed out: ${what}`);
}

class Fleet {
  all = [];
  problems = [];

  constructor(options) {
    this.options = options;
    this.live = Array.from({ length: WRITERS }, () => this.start());
  }

  start() {
    const name = `w${this.all.length}`;
    const child = spawn(process.execPath, ["test/faults/writer.mjs", JSON.stringify(this.options), name], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const writer = { name, child, acks: [], failures: 0, ended: once(child, "close") };
    createInterface(child.stdout).on("line", (line) => {
      if (line.startsWith("ack")) writer.acks.push(Number(line.slice(4)));
      else if (line === "failed") writer.failures++;
      else this.problems.push(line);
    });
    this.all.push(writer);
    return writer;
  }

  async kill(writer) {
    writer.child.kill("SIGKILL");
    assert.equal((await writer.ended)[1], "SIGKILL", "a writer ended by itself");
  }

  /** Waits until every writer's count of something has risen. */
  each(what, count) {
    const before = this.live.map(count);
    return until(what, () => this.live.every((writer, i) => count(writer) > before[i]));
  }

  writing = () => this.each("all writers write", ({ acks }) => acks.length);
  failing = () => this.each("all writers notice", ({ failures }) => failures);

  async check(what) {
    const promised = this.all.map(({ name, acks }) => ({ name, acks: [...acks] }));
    for (const { child } of this.live) child.kill("SIGKILL");
    await Promise.all(this.live.map(({ ended }) => ended));
    const memory = new LineageMemory(this.options);
    for (const { name, acks } of promised) {
      for (const n of acks) assert(await memory.get(["once"], `${name}/${n}`), `${name}/${n} was lost`);
      if (acks.length)
        assert((await memory.get(["latest"], name)).value.n >= acks.at(-1), `an update of ${name} was lost`);
    }
    const { problems, entries } = await memory.verify();
    await memory.close();
    assert.deepEqual([...this.problems, ...problems], []);
    console.log(
      `${what}: ${2 * promised.flatMap(({ acks }) => acks).length} acknowledged writes kept, ${entries} entries verify`,
    );
  }
}

async function withFleet(options, what, fault) {
  const fleet = new Fleet(options);
  try {
    await fleet.writing();
    await fault(fleet);
    await fleet.writing();
    await fleet.check(what);
  } finally {
    for (const { child } of fleet.live) child.kill("SIGKILL");
  }
}

async function killMany(fleet) {
  for (let n = 0; n < kills; n++) {
    const writer = fleet.live[n % WRITERS];
    await until("a writer starts", () => writer.acks.length > 0);
    await sleep(Math.random() * 10);
    await fleet.kill(writer);
    fleet.live[n % WRITERS] = fleet.start();
  }
  assert.equal(
    fleet.all.filter(({ failures }) => failures).length,
    0,
    "a write failed because another writer was killed",
  );
}

/** A writer that has lost a race takes the tenant's lock, and ends its transaction with this text. */
const LOCKED_COMMIT = "SELECT 1; COMMIT";
const IMPATIENT = { database: 4000, signer: 1000 };

async function silence(fleet, proxy) {
  for (const text of [LOCKED_COMMIT, "note ", LOCKED_COMMIT]) {
    await proxy.silenceAt(text);
    await fleet.writing();
  }
  proxy.silenceAll();
  await fleet.failing();
}

/** Half of the writers stop wherever they are, perhaps with the lock, and the others must go on. */
async function freezeHalf(fleet) {
  const all = fleet.live;
  const frozen = all.slice(WRITERS / 2);
  for (const { child } of frozen) child.kill("SIGSTOP");
  fleet.live = all.slice(0, WRITERS / 2);
  try {
    for (let n = 0; n < 3; n++) await fleet.writing();
  } finally {
    for (const { child } of frozen) child.kill("SIGCONT");
    fleet.live = all;
  }
}

async function fill(fleet, disk, afterwards = () => undefined) {
  const fillUp = () =>
    assert.throws(
      () => {
        for (;;) appendFileSync(join(disk, "filler"), Buffer.alloc(1 << 20));
      },
      { code: "ENOSPC" },
    );
  fillUp();
  await fleet.failing();
  rmSync(join(disk, "filler"));
  afterwards();
}

async function onSmallDisk(work) {
  const disk = mkdtempSync(join(tmpdir(), "memlineage-faults-"));
  const mounted = process.getuid() === 0;
  if (mounted) execFileSync("mount", ["-t", "tmpfs", "-o", "size=256m", "tmpfs", disk]);
  else console.log("SKIPPED, the full disk: mounting one needs root");
  try {
    if (mounted) await work(disk);
  } finally {
    if (mounted) execFileSync("umount", ["-l", disk]);
    rmSync(disk, { recursive: true });
  }
}

async function withServer(parent, work) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  probe.close();
  const server = (action) =>
    execFileSync("scripts/postgres.sh", [action, join(parent, "pg"), String(port)], { stdio: "pipe" });
  const crash = () => {
    try {
      server("crash");
    } catch {
      // It had already stopped, as it does when its own log cannot grow.
    }
  };
  server("start");
  await work(
    { path: join(parent, "host"), url: `postgres://postgres@127.0.0.1:${port}/postgres` },
    { crash, start: () => server("start") },
  ).finally(crash);
}

const root = mkdtempSync(join(tmpdir(), "memlineage-faults-"));
chmodSync(root, 0o755);
try {
  await withFleet({ path: join(root, "sqlite") }, `SQLite, ${kills} kills`, killMany);
  await onSmallDisk((disk) =>
    withFleet({ path: join(disk, "sqlite") }, "SQLite, a full disk", (fleet) => fill(fleet, disk)),
  );
  await largeStore("SQLite", { path: join(root, "large") }, mkdtempSync(join(root, "scratch-")));
  if (!process.env.PG_BIN) console.log("SKIPPED, PostgreSQL: set PG_BIN to the folder that holds initdb");
  else {
    await withServer(root, async (options, { crash, start }) => {
      await withFleet(options, `PostgreSQL, ${kills} kills`, killMany);
      const proxy = await proxyFor(options.url);
      const behindProxy = { ...options, url: proxy.url, timeouts: IMPATIENT };
      await withFleet(behindProxy, "PostgreSQL, silent connections", (fleet) => silence(fleet, proxy)).finally(
        proxy.close,
      );
      await withFleet({ ...options, timeouts: IMPATIENT }, "PostgreSQL, frozen hosts", freezeHalf);
      await withFleet(options, "PostgreSQL, 3 crashes of the server", async (fleet) => {
        for (let n = 0; n < 3; n++) {
          crash();
          await fleet.failing();
          start();
          await fleet.writing();
        }
      });
      await largeStore("PostgreSQL", options, mkdtempSync(join(root, "scratch-")));
    });
    await onSmallDisk((disk) =>
      withServer(disk, (options, { crash, start }) =>
        withFleet(options, "PostgreSQL, a full disk", (fleet) => fill(fleet, disk, () => (crash(), start()))),
      ),
    );
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
