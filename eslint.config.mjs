import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv/", "dist/", "data/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "smart"],
      "no-var": "error",
      "prefer-const": "error",
      // Labels and file names must stay text.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
      "no-restricted-globals": ["error", "fetch", "XMLHttpRequest", "event", "name", "top"],
    },
  },
];
