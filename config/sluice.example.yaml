# Copy this to ./sluice.yaml and edit it; `sluice check` validates it.
# docs/configuration.md has every key. Only `providers` and `models` are required.

providers:
  openai:
    base_url: https://api.openai.com/v1
    api_key: ${OPENAI_API_KEY} # from the environment, or a .env file beside this one
  deepseek:
    base_url: https://api.deepseek.com
    api_key: ${DEEPSEEK_API_KEY}

models:
  gpt-4.1:
    provider: openai
    fallback: [deepseek-flash] # tried when this model fails
    context_window: 1047576
    max_output_tokens: 32768
    price: {input: 2.00, cached_input: 0.50, output: 8.00} # USD per million tokens
    limits: {rate: 4/s, burst: 12} # requests past this wait their turn
  deepseek-flash:
    provider: deepseek
    context_window: 1000000
    price: {input: 0.30, cached_input: 0.006, output: 1.20}

# The first route that matches wins. These give clients one more model, `auto`.
routes:
  - name: thinking
    match: {model: auto, task: [plan, debug, review]}
    chain: [gpt-4.1, deepseek-flash]
  - name: everyday
    match: {model: auto}
    chain: [deepseek-flash, gpt-4.1]

# A workspace is the folder an agent works in. "*" gives each its own copy of these limits.
workspaces:
  "*":
    limits: {concurrency: 6, daily_usd: 20}
