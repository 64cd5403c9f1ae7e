# How providers and models depart from their dialect. Built into the binary.
#
# Every rule that fits is applied, in order; then a provider's own `quirks:`, then a model's.
#   host:   globs for the provider's HOST:PORT
#   model:  globs for the upstream name, without its vendor/ prefix and with "-" for "."
#   set:
#     output_cap_field  max_tokens or max_completion_tokens, in a Chat request. Unset: the name the
#                       client used, else max_tokens.
#     key_header        the header that carries the key, bare. Unset: the dialect's usual one.
#     stream_usage      false for a server that refuses stream_options; usage is then estimated.
#     refused_params    request fields that the model answers with a 400. They are left out.

# OpenAI's reasoning models.
- model: [o1*, o3*, o4*, gpt-5*, gpt-6*]
  set: {output_cap_field: max_completion_tokens, refused_params: [temperature, top_p]}

# Claude 4.7 and later take no sampling values.
- model: [claude-*-4-7*, claude-*-4-8*, claude-opus-5*, claude-sonnet-5*, claude-haiku-5*, claude-fable-*]
  set: {refused_params: [temperature, top_p, top_k]}

- host: api.openai.com:*
  set: {output_cap_field: max_completion_tokens}

- host: ["*.openai.azure.com:*", "*.cognitiveservices.azure.com:*", "*.services.ai.azure.com:*"]
  set: {output_cap_field: max_completion_tokens, key_header: api-key}
- host: ["*.azure.com:*"]
  model: ["*mistral*", "*codestral*"]
  set: {output_cap_field: max_tokens}

# Ollama, on its usual port, ignores the other name without a word.
- host: [api.deepseek.com:*, openrouter.ai:*, "*:11434"]
  set: {output_cap_field: max_tokens}
