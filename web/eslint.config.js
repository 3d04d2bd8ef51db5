import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

// The binding, its example and the programs that the tests profile are linted from the project's root.
const testPrograms = {
  files: ["api/*.js", "examples/*/*.js", "tests/programs/*.js"],
  languageOptions: {
    sourceType: "commonjs",
    globals: Object.fromEntries(
      ["console", "process", "setImmediate", "setInterval", "__filename"].map((name) => [
        name,
        "readonly",
      ]),
    ),
  },
};

export default defineConfig(js.configs.recommended, testPrograms, {
  files: ["src/**/*.{ts,tsx}"],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "@typescript-eslint/explicit-module-boundary-types": "error",
    // A result's names and source must stay text.
    "no-restricted-syntax": [
      "error",
      "JSXAttribute[name.name='dangerouslySetInnerHTML']",
      "MemberExpression[property.name=/^(inner|outer|insertAdjacent)HTML$/]",
    ],
  },
});
