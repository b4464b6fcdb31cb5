// The one line that holds a store's keys, for hosts that have no disk.
import { join } from "node:path";
import { Argument, type Command } from "commander";
import { TIMEOUTS } from "../../src/deadline.js";
import { LineageError } from "../../src/errors.js";
import { hasKeys, saveKeys } from "../../src/ledger/keys/key-folder.js";
import { keysOfSecret, newSecret, packKeys } from "../../src/ledger/keys/secret.js";
import { configOf, examples, report, type GlobalOptions } from "../io/store.js";

async function unpack(folder: string, options: GlobalOptions): Promise<void> {
  if (hasKeys(folder)) throw new LineageError("INVALID_INPUT", `${folder} has keys already. Name a new folder.`);
  const { secret = process.env.MEMLINEAGE_SECRET, signer } = (await configOf(options)) ?? {};
  if (!secret) throw new LineageError("INVALID_OPTION", "Put the secret in MEMLINEAGE_SECRET.");
  saveKeys(await keysOfSecret(secret, signer, TIMEOUTS.signer), folder);
}

async function run(action: string, path: string | undefined, _: unknown, command: Command): Promise<void> {
  if ((action === "new") !== (path === undefined)) {
    command.error(
      `error: secret ${action} ${path ? "takes no folder" : "needs the folder that holds, or will hold, `keys`"}`,
    );
  }
  const folder = path && join(path, "keys");
  if (folder && action === "unpack") {
    await unpack(folder, command.optsWithGlobals<GlobalOptions>());
    return report(command, { data: { folder }, lines: [`The keys are in ${folder}.`] });
  }
  const secret = folder ? packKeys(folder) : newSecret();
  report(command, { data: { secret }, lines: [secret] });
}

export function addSecret(program: Command): void {
  program
    .command("secret")
    .description("print a secret for a new store, pack a store's keys into one, or unpack MEMLINEAGE_SECRET to files")
    .addArgument(new Argument("<action>").choices(["new", "pack", "unpack"]))
    .argument("[folder]", "a store's `path`, or a backup")
    .addHelpText("after", examples("secret new", "secret pack ./memory", "secret unpack ./rotation"))
    .action(run);
}
