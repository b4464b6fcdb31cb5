import js from "@eslint/js";
import ts from "typescript-eslint";

const forbid = (files, regex, message) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] },
});

export default ts.config(
  { ignores: ["dist", "build", "coverage", ".cache"] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: { process: "readonly", console: "readonly", Buffer: "readonly" } },
    rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] },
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
  forbid(
    ["src/**"],
    "^(@langchain/|langchain|(\\.\\./)+(memory|callbacks|tools|attribution|cli)/)",
    "The core imports nothing from LangChain or from the adapters.",
  ),
  forbid(
    ["memory/**", "callbacks/**", "tools/**", "attribution/**"],
    "^(\\.\\./)+cli/",
    "Adapters import nothing from the CLI.",
  ),
);
