// Strips the types from a file for jest. `npm run typecheck` checks them.
import { transformSync } from "esbuild";

export default {
  process: (source, sourcefile) =>
    transformSync(source, { loader: "ts", format: "esm", target: "es2023", sourcemap: true, sourcefile }),
};
