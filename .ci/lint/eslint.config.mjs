// `cargo xtask lint` copies this beside the tools that it installs, and runs ESLint from the project's root.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target/", "**/generated/", "**/dist/"]),
  js.configs.recommended,
  { files: ["**/*.{ts,tsx}"], extends: [typescript.configs.strict] },
  { files: ["**/*.{js,jsx,ts,tsx}"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.jsx"], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
);
