// The page's scripts share one scope, so they are linted as the one script that embed.cmake makes
// of them. ESLint is given that file, and each message names the script and line that it is about.
const fs = require("node:fs");
const path = require("node:path");
// ESLint's package has the recommended rules, but not the ready-made list of them.
const { builtinRules } = require("eslint/use-at-your-own-risk");

const recommended = [...builtinRules].filter(([, rule]) => rule.meta.docs.recommended);
// What the scripts use of the browser's. Any other undeclared name is a mistake.
const browserGlobals = [
  "addEventListener", "devicePixelRatio", "document", "getComputedStyle", "innerHeight",
  "matchMedia", "Option", "ResizeObserver",
];

let places;

const pageScript = {
  preprocess(cmake, file) {
    const names = cmake.match(/set\(html_scripts\s+([^)]+)\)/)[1].trim().split(/\s+/);
    const lines = [];
    places = [];
    for (const name of names) {
      const text = fs.readFileSync(path.join(path.dirname(file), name), "utf8");
      for (const [index, line] of text.split("\n").entries()) {
        lines.push(line);
        places.push(`${name}:${index + 1}`);
      }
    }
    return [lines.join("\n")];
  },
  postprocess: ([messages]) =>
    messages.map((found) => ({
      ...found,
      line: 0,
      column: 0,
      message: `${places[found.line - 1]}: ${found.message}`,
    })),
};

module.exports = [
  {
    files: ["**/embed.cmake"],
    processor: pageScript,
    languageOptions: {
      sourceType: "script",
      parserOptions: { ecmaFeatures: { impliedStrict: true } },
      globals: Object.fromEntries(browserGlobals.map((name) => [name, "readonly"])),
    },
    rules: {
      ...Object.fromEntries(recommended.map(([name]) => [name, "error"])),
      eqeqeq: ["error", "smart"],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
