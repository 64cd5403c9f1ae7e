# The strong model plans and rescues, and the cheap one types. Clients ask for the model `auto`.
# This is a trial on a fifth of the conversations; `sluice report --by route` compares it with the rest.
# Sluice has not measured what it does to the quality of the work. docs/savings.md says more.

providers:
  anthropic: {preset: anthropic, api_key: "${ANTHROPIC_API_KEY}"}

models:
  opus: {provider: anthropic, upstream_model: claude-opus-5-5}
  sonnet: {provider: anthropic, upstream_model: claude-sonnet-5-5}
  haiku: {provider: anthropic, upstream_model: claude-haiku-5-5}

defaults:
  keep_warm: auto

routes:
  - {name: trial-stuck, match: {model: auto, share: 20%, stage: stuck}, chain: [opus, sonnet]}
  - {name: trial-editing, match: {model: auto, share: 20%, stage: editing}, chain: [haiku, sonnet]}
  - {name: trial-exploring, match: {model: auto, share: 20%}, chain: [opus, sonnet]}
  - {name: usual, match: {model: auto}, chain: [opus, sonnet]}
