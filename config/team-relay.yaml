# A team behind one OpenAI-compatible relay, routed by who is calling.
# Clients ask for the model `auto`, or for one of the four by name.
#
# Two of these are retired at their makers, claude-sonnet-4.5 and deepseek-v3.2, and serve only while
# the relay still offers them. config/catalogue.yaml has current ones. Prices are the makers' last list
# prices, in USD per million tokens.

currency: {code: CNY, per_usd: 1} # the relay bills one yuan for each dollar of list price

providers:
  holysheep:
    base_url: https://api.holysheep.ai/v1
    api_key: ${HOLYSHEEP_API_KEY}
    surcharge: {output: 0.10}
    limits: {rate: 120/min, monthly_usd: 2000}

models:
  gpt-4.1:
    provider: holysheep
    fallback: [deepseek-v3.2]
    context_window: 1047576
    max_output_tokens: 32768
    price: {input: 2.00, cached_input: 0.50, output: 8.00}
    limits: {rate: 8/s, burst: 24}
  claude-sonnet-4.5:
    provider: holysheep
    upstream_model: anthropic/claude-sonnet-4.5
    aliases: [claude-3-5-sonnet]
    fallback: [gemini-2.5-flash]
    context_window: 200000
    max_output_tokens: 64000
    price: {input: 3.00, cached_input: 0.30, cache_write: 3.75, cache_write_1h: 6.00, output: 15.00}
    limits: {rate: 4/s, burst: 12}
  gemini-2.5-flash:
    provider: holysheep
    upstream_model: google/gemini-2.5-flash
    fallback: [deepseek-v3.2]
    context_window: 1048576
    max_output_tokens: 65536
    price: {input: 0.30, cached_input: 0.03, output: 2.50}
    limits: {rate: 30/s, burst: 90}
  deepseek-v3.2:
    provider: holysheep
    upstream_model: deepseek/deepseek-v3.2
    aliases: [deepseek-chat]
    fallback: [gemini-2.5-flash]
    context_window: 128000
    max_output_tokens: 8192
    price: {input: 0.28, cached_input: 0.028, output: 0.42}
    limits: {rate: 20/s, burst: 60}

recognition:
  persona_aliases: {roo-coder: roo-code}

routes:
  # A compaction has no cap, since a cut summary loses the conversation.
  - name: lead-compaction
    match: {model: auto, task: compaction, persona: &leads [cline*, claude-code*]}
    chain: [claude-sonnet-4.5, gemini-2.5-flash]
    timeout: 45s
  - name: compaction
    match: {model: auto, task: compaction}
    chain: [deepseek-v3.2, gemini-2.5-flash]
    timeout: 45s
  - name: named-compaction
    match: {task: compaction}
    timeout: 45s

  - name: lead
    match: {model: auto, persona: *leads}
    chain: [claude-sonnet-4.5, gemini-2.5-flash]
    max_output_tokens: 8192
    timeout: 45s
  - name: architect
    match: {model: auto, persona: roo-architect}
    chain: [gpt-4.1, deepseek-v3.2]
    max_output_tokens: 6144
    timeout: 30s
  - name: reviewer
    match: {model: auto, persona: roo-reviewer}
    chain: [claude-sonnet-4.5, gpt-4.1]
    max_output_tokens: 4096
    timeout: 20s
  - name: coder
    match: {model: auto}
    chain: [deepseek-v3.2, gemini-2.5-flash]
    max_output_tokens: 4096
    timeout: 20s

  # With no chain, the model that was named serves, then its fallback.
  - {name: named-lead, match: {persona: *leads}, max_output_tokens: 8192, timeout: 45s}
  - {name: named-architect, match: {persona: roo-architect}, max_output_tokens: 6144, timeout: 30s}
  - {name: named, max_output_tokens: 4096, timeout: 20s}

workspaces:
  "*":
    limits: {concurrency: 6}

users:
  "*":
    limits: {rate: 32/min, daily_usd: 20}
    over_budget: [gemini-2.5-flash]

defaults:
  max_wait: 2min
