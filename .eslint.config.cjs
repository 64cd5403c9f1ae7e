const { configs } = require("@eslint/js");
const globals = require("globals");

const page = ["src/admin/page/*.js"];

module.exports = [
  configs.recommended,
  { ignores: page, languageOptions: { globals: globals.node } },
  { files: page, languageOptions: { globals: { ...globals.browser, Chart: "readonly" } } },
];
