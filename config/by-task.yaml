# The models of team-relay.yaml, chosen by what a request is for. Clients ask for the model `auto`.
# The task comes from the agent's mode, an X-Task header or a `task_class` field in the body.
#
# claude-sonnet-4.5 and deepseek-v3.2 are retired at their makers, and serve only while the relay still
# offers them. config/catalogue.yaml has current ones.

providers:
  holysheep:
    base_url: https://api.holysheep.ai/v1
    api_key: ${HOLYSHEEP_API_KEY}
    surcharge: {output: 0.10}
    limits: {rate: 120/min}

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
    fallback: [gpt-4.1]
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

routes:
  - name: think
    match: {model: auto, task: [plan, reasoning]}
    chain: [claude-sonnet-4.5, gpt-4.1]
    max_output_tokens: 8192
    params: &steady {temperature: 0.2}
  - name: read
    match: {model: auto, task: [review, summary, explain]}
    chain: [gemini-2.5-flash, deepseek-v3.2]
    max_output_tokens: 4096
    params: *steady
  - name: compaction # no cap, since a cut summary loses the conversation
    match: {model: auto, task: compaction}
    chain: [gemini-2.5-flash, gpt-4.1]
    params: *steady
  - name: refactor
    match: {model: auto, task: refactor}
    chain: [deepseek-v3.2, gpt-4.1]
    max_output_tokens: 8192
    params: *steady
  - name: bulk
    match: {model: auto, task: bulk}
    chain: [deepseek-v3.2, gemini-2.5-flash]
    max_output_tokens: 4096
    params: *steady
    limits: {concurrency: 4, daily_tokens: 20000000}
  - name: write # edit, code, scaffold, debug, and any task not named above
    match: {model: auto}
    chain: [gpt-4.1, claude-sonnet-4.5]
    max_output_tokens: 8192
    params: *steady
