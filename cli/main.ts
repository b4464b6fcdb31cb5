#!/usr/bin/env node
import { codeOf } from "../src/errors.js";
import { EXIT } from "./io/output.js";
import { run } from "./program.js";

// `memlineage log | head` closes the pipe early, which is no error.
process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : EXIT.store));
const command = await run(process.argv.slice(2));
// A module of tools may have opened a connection, which would keep the process alive.
if (command === "init" || command === "doctor") process.stdout.write("", () => process.exit());
