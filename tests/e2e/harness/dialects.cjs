// A model in each dialect, for cases that cross them.

/** For each dialect, a name whose quirks make the simulated provider insist on its reasoning state. */
const upstreamModels = {
  openai: "deepseek-flash",
  anthropic: "claude-sonnet-4-6",
  responses: "gpt-6.2-sol",
  gemini: "gemini-3.8-flash",
};

const dialects = Object.keys(upstreamModels);

/**
 * The `providers` and `models` of a config: one of each for every dialect, named after it.
 * @param {string} url The simulated provider's.
 */
function modelPerDialect(url) {
  const providers = dialects.map((dialect) => [dialect, { dialect, base_url: url, api_key: "dummy-key" }]);
  const models = Object.entries(upstreamModels).map(([dialect, name]) => [
    dialect,
    { provider: dialect, upstream_model: name },
  ]);
  return { providers: Object.fromEntries(providers), models: Object.fromEntries(models) };
}

module.exports = { dialects, modelPerDialect, upstreamModels };
