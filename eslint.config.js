import js from "@eslint/js";
import ts from "typescript-eslint";

const LANGCHAIN = { regex: "^(@langchain/|langchain)", message: "The core imports nothing from LangChain." };
const EVIDENCE = {
  regex: "trust/evidence\\.js$",
  importNames: ["makeEvidence", "makeUnknown", "lowered"],
  message: "Only observe() makes evidence.",
};

export default ts.config(
  { ignores: ["dist", "build", "coverage", ".cache"] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: { process: "readonly", console: "readonly", Buffer: "readonly" } },
    rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] },
  },
  {
    files: ["examples/homes/**", "test/homes/**"],
    languageOptions: {
      globals: Object.fromEntries(
        ["fetch", "Response", "URL", "performance", "document"].map((name) => [name, "readonly"]),
      ),
    },
  },
  {
    files: ["**/*.ts"],
    ignores: ["test/**"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/no-floating-promises": "error",
    },
  },
  // scripts/layers.mjs holds the order of our own folders.
  {
    files: ["**/*.ts"],
    ignores: ["test/**"],
    rules: { "no-restricted-imports": ["error", { patterns: [EVIDENCE] }] },
  },
  { files: ["src/**"], rules: { "no-restricted-imports": ["error", { patterns: [LANGCHAIN, EVIDENCE] }] } },
);
