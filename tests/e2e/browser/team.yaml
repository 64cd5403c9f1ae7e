# A simulated team, for the dashboard's tests, screenshots and timings. The prices are examples.
data_dir: data
timezone: UTC
threads: 2

providers:
  relay:
    base_url: ${PROVIDER_URL:-http://127.0.0.1:8788}
    limits: {monthly_usd: 650}

models:
  claude-sonnet-4.5:
    provider: relay
    price: {input: 3.00, cached_input: 0.30, output: 15.00}
    limits: {rate: 60/min, burst: 24, concurrency: 4}
  gpt-4.1:
    provider: relay
    price: {input: 2.00, cached_input: 0.50, output: 8.00}
    limits: {tokens_per_minute: 400000}
  gemini-2.5-flash:
    provider: relay
    price: {input: 0.30, cached_input: 0.03, output: 2.50}
  deepseek-v3.2:
    provider: relay
    price: {input: 0.28, cached_input: 0.028, output: 0.42}

routes:
  - {name: lead, match: {model: auto, persona: [cline*, claude-code*]}, chain: [claude-sonnet-4.5, gemini-2.5-flash]}
  - {name: planning, match: {model: auto, task: plan}, chain: [gpt-4.1, deepseek-v3.2]}
  - {name: review, match: {model: auto, task: review}, chain: [gemini-2.5-flash, gpt-4.1]}
  - {name: coding, match: {model: auto}, chain: [deepseek-v3.2, gemini-2.5-flash]}

workspaces:
  billing-api: {limits: {monthly_usd: 120}}
  storefront: {limits: {monthly_usd: 200}}
users:
  nightly-ci: {limits: {daily_usd: 5}}

defaults: {patience: 1min, max_wait: 2min}
