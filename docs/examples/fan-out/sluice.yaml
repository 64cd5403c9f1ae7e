# For planner.mjs. To use a real provider, change base_url and the models' names, and add an api_key.
providers:
  flaky: {base_url: "${PROVIDER_URL:-http://127.0.0.1:8788}"}

models:
  large: {provider: flaky, fallback: [small], price: {input: 3, output: 15}}
  small: {provider: flaky, fallback: [large], price: {input: 0.25, output: 1}}

defaults:
  retries: 8
  breaker: {open_for: 1s}

mcp_servers:
  tickets:
    command: node
    args: [tickets-server.mjs]
    limits: {concurrency: 8}
