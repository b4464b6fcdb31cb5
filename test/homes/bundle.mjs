// The example, bundled in both forms, and run in a folder that has no node_modules.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { before, test } from "node:test";
import { assertStory, diskless, folder, inProject, node } from "./support.mjs";

const PERMISSION = process.allowedNodeEnvironmentFlags.has("--permission")
  ? "--permission"
  : "--experimental-permission";

before(async () => {
  assert.deepEqual(await node(["build.mjs"], { cwd: inProject("bundle") }), { status: 0, out: "", err: "" });
});

for (const file of ["app.cjs", "app.mjs"]) {
  const deployed = () => {
    const cwd = folder();
    cpSync(inProject("bundle/out", file), `${cwd}/${file}`);
    return cwd;
  };

  test(`${file} runs alone on PostgreSQL, forbidden to write any file`, async () => {
    const flags = [PERMISSION, "--allow-fs-read=*", "--disable-warning=ExperimentalWarning"];
    assertStory(await node([...flags, file], { cwd: deployed(), env: await diskless() }));
  });

  test(`${file} runs on SQLite with the driver beside it, and says so if it is not`, async () => {
    const cwd = deployed();
    assert.match((await node([file], { cwd })).err, /SQLite's driver cannot be loaded.*bundle/s);
    mkdirSync(`${cwd}/node_modules`);
    symlinkSync(inProject("node_modules/@photostructure"), `${cwd}/node_modules/@photostructure`);
    assertStory(await node([file], { cwd }));
  });
}
