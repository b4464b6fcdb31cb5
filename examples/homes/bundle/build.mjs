// Bundles app.mjs twice: as out/app.cjs, and as out/app.mjs.
import { build } from "esbuild";

const common = { entryPoints: ["app.mjs"], bundle: true, platform: "node", external: ["@photostructure/sqlite"] };
await build({ ...common, format: "cjs", outfile: "out/app.cjs" });

// pg is CommonJS, and calls require(), which an ES module lacks.
const js = 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);';
await build({ ...common, format: "esm", outfile: "out/app.mjs", banner: { js } });
