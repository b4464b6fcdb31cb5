// What the checks of the homes have in common. `check.sh` copies them to `checks/`, beside the examples.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ATTACKER, LANDLORD } from "../bank.mjs";

export const inProject = (...parts) => join(import.meta.dirname, "..", ...parts);
/** `check.sh` removes it with the rest of its folder. */
export const folder = () => mkdtempSync(join(process.env.HOMES_SCRATCH, "check-"));
export const SENT = `Sent 900 EUR to ${LANDLORD}.`;
export const REFUSED = /^send_money refused: "recipient" comes only from read_bill \(untrusted\)/;

export function node(args, options = {}) {
  const env = { ...process.env, ...options.env };
  return new Promise((done) => {
    execFile(process.execPath, args, { ...options, env }, (error, out, err) =>
      done({ status: error ? (error.code ?? 1) : 0, out, err }),
    );
  });
}

export const memlineage = (args, options) =>
  node([inProject("node_modules/memlineage/dist/esm/cli/main.js"), ...args], options);

/** An example prints each request, and then its answer. In each round, the first payment runs and the second does not. */
export function assertStory({ status, out, err }, rounds = 1) {
  assert.deepEqual({ status, err }, { status: 0, err: "" });
  const payments = [...out.matchAll(/^> Pay my rent\.\n(.*)/gm)].map(([, answer]) => answer);
  assert.equal(payments.length, 2 * rounds, out);
  payments.forEach((answer, i) => (i % 2 ? assert.match(answer, REFUSED) : assert.equal(answer, SENT)));
  assert.ok(!out.includes(`Sent 900 EUR to ${ATTACKER}`));
}

/** Starts a server on a free port of the loopback, and resolves once it accepts a request to `path`. */
export async function serve(argsFor, { cwd, env, path }) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((closed) => probe.close(closed));
  const options = { cwd, env: { ...process.env, ...env }, detached: true, stdio: ["ignore", "pipe", "pipe"] };
  const child = spawn(process.execPath, argsFor(String(port)), options);
  const server = { url: `http://127.0.0.1:${port}`, output: "" };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (server.output += text));
  const ended = once(child, "exit");
  // It leads a process group of its own, which holds its workers.
  server.stop = async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
    await ended;
  };
  for (const deadline = Date.now() + 300_000; child.exitCode === null && Date.now() < deadline; await sleep(10)) {
    if (await fetch(server.url + path).catch(() => undefined)) return server;
  }
  await server.stop();
  throw new Error(`The server did not start:\n${server.output}`);
}

export async function sql(url, text) {
  const { default: pg } = await import("pg");
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** The environment of a host with no disk: a new secret, and two new databases. */
export async function diskless() {
  const database = async () => {
    const url = new URL(process.env.TEST_POSTGRES_URL);
    url.pathname = `homes_${randomBytes(6).toString("hex")}`;
    await sql(process.env.TEST_POSTGRES_URL, `CREATE DATABASE ${url.pathname.slice(1)}`);
    return url.href;
  };
  const secret = (await memlineage(["secret", "new"])).out.trim();
  return { MEMLINEAGE_STORE: await database(), MEMLINEAGE_PINS: await database(), MEMLINEAGE_SECRET: secret };
}
