// Holds the JavaScript to what Safari 15 has. Biome checks everything else.

import tscompat from "@koddsson/eslint-plugin-tscompat";
import parser from "@typescript-eslint/parser";
import es from "eslint-plugin-es-x";

const ALLOWED = [
  "class-static-fields", // newer than 2021, but Safari 15 has them
  "array-prototype-at", // polyfills.js provides these two
  "string-prototype-at",
];
// An iterator's methods have the same names as an array's, so they are reported only on a known iterator.
const ITERATOR_RULES = Object.keys(es.rules).filter((name) => name.startsWith("no-iterator-prototype-"));

export default [
  // The language. A newer method is caught by its name, on a value of any type.
  es.configs["flat/restrict-to-es2021"],
  {
    languageOptions: { parser, parserOptions: { project: "jsconfig.json" } },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    settings: {
      "es-x": { aggressive: true },
      polyfills: ["Array.prototype.at", "HTMLDialogElement"], // help.js stands in for the dialog
    },
    plugins: { tscompat },
    rules: {
      // The browser's own interfaces, wherever TypeScript can infer a value's type.
      "tscompat/tscompat": ["error", { browserslist: ["safari 15", "ios_saf 15"] }],
      "es-x/no-regexp-lookbehind-assertions": "error", // older than 2021, but Safari 15 lacks them
      ...Object.fromEntries(ALLOWED.map((name) => [`es-x/no-${name}`, "off"])),
      ...Object.fromEntries(ITERATOR_RULES.map((name) => [`es-x/${name}`, ["error", { aggressive: false }]])),
    },
  },
];
