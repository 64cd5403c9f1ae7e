# How providers and models depart from their dialect. Built into the binary.
#
# A preset's model starts from the catalogue's abilities. Every rule that fits is applied, in order; then
# a provider's own `quirks:`, then a model's.
#   host:   globs for the provider's HOST:PORT
#   preset: names of presets, at any address. With both, a provider fits by either.
#   cloud, region, bedrock_api:  the provider's keys of these names
#   id:     globs for the upstream name as it is, after any "/"
#   model:  globs for the upstream name, without its vendor or a cloud's additions, and with "-" for "."
#   since, before:  bounds on the version in that name, such as 5.4. With `since` alone, a rule covers
#                   the family's next versions too.
#   set:
#     output_cap_field  max_tokens or max_completion_tokens, in a Chat request. Unset: the name the
#                       client used, else max_tokens.
#     key_header        the header that carries the key, bare. Unset: the dialect's usual one.
#     stream_usage      false for a server that refuses stream_options; usage is then estimated.
#     refused_params    request fields that the model answers with a 400. They are left out.
#     refused_fields    the same for optional fields at any depth, such as tools.strict or *.cache_control.
#                       A field that repairs.yaml protects is never left out.
#     refused_headers   the client's headers that are not passed on.
#     refused_betas     the flags that are taken out of anthropic-beta and openai-beta.
#     allowed_betas     globs for the only flags that stay in anthropic-beta. Unset: all.
#     renamed_betas     a map from a flag to the name under which this host knows it.
#     messages_params   the only top-level fields that a Messages request keeps. Unset: all.
#     usual_dialects    on a cloud, those that a model of this name speaks, unless its `dialect` says.
#     converse_only     true: Bedrock serves it only through an API that Sluice does not speak.
#     cache_marks       whether it is known to take cache_control, so that Sluice adds marks where the
#                       client set none. Unset: true in Messages, false in Chat.
#     keeps_cache_marks true: a request translated into Chat keeps the client's cache_control.
#     needs_cache_marks true: it caches nothing without marks. A replay and a move by stage allow for that.
#     cache_lifetime    how long the provider keeps a cached prompt after its last use. Unset: 5min.
#     cache_refresh     how keep_warm renews it: no_output (max_tokens 0, in Messages), one_token, prewarm (in
#                       Responses) or none. Unset: no_output in Messages, one_token in a Chat that takes marks.
#     cache_key         true: under keep_warm, a request with no prompt_cache_key is given one.
#   for content. Within one dialect, a quirk marked * is applied only if it comes from an exact name, a cloud,
#   the config or a refusal; one from a pattern or a host shapes only translations.
#     images *            false: a short note stands in for each image.
#     documents *         false: the same for each PDF. Unset: as `images`.
#     json_schema *       false: the schema of a structured answer is given in the system text.
#     tools_exclude_json *  true: beside tools, JSON is asked for only in the system text.
#     verbosity           false: `verbosity` is left out, as it is with `thinking_style: none`.
#   for tools:
#     forced_tool_choice  false: a required or named tool choice becomes `auto`.
#     chat_tools          false: Chat refuses tools, so a request that has them goes through Responses.
#     provider_tools      false: it lacks the dialect's built-in tools, such as web search. They are left
#                         out, and a request that has no other tool goes to the next model.
#     refused_types       types of tools and input items that its Responses lacks, such as custom, namespace,
#                         tool_search, additional_tools and agent_message. A request that has one is
#                         rewritten with plain functions and messages, as a translation is. From a pattern,
#                         this applies only to a request with `store: false`, such as Codex sends.
#     typed_schemas       true: each part of a tool's schema gets a type, and a type beside anyOf moves into
#                         the alternatives.
#     cumulative_arguments  true: each piece of a call in its Chat stream repeats the arguments so far.
#   for the history:
#     strict_history      true: within one dialect too, a call gets a valid name and a result, a result with
#                         no call becomes a user's text, and blank text is left out.
#     text_results        true: the same, and in Responses a result's attachments follow it in a message.
#     user_after_tool     false: a short assistant message goes between a tool's result and a user's text.
#     alternating_roles   true: the same, and user and assistant take turns, starting with the user, after
#                         at most one system message.
#     system_messages     where one may stand: anywhere, leading (before the first turn) or first. Any
#                         other becomes a user's message.
#     developer_role      false: a developer message becomes a system message.
#     prefill             false: after a last message of the assistant's, a user's asks it to go on.
#     call_ids            the ids of tool calls that it takes. Others are replaced.
#                           any
#                           limited   at most 40 characters, or 64 in Responses
#                           plain     unique, of letters, digits, "_" and "-"
#                           portable  plain, and at most 40 characters
#                           nine      unique, of nine letters or digits
#                           numbered  in Chat, functions.NAME:N
#     json_arguments      true: a call's arguments that are not a JSON object are wrapped in one. false: they
#                         pass. Unset: in Chat, those that do not open and close with a brace are wrapped.
#     phases              true: a translation into Responses labels each assistant message with its `phase`.
#   for thinking:
#     thinking_style      none, or the model's control. One that its dialect lacks counts as `usual`.
#                         With none *, the reasoning items of a Responses request are left out too.
#                           Chat       effort (reasoning_effort; usual, but then only for a route's `thinking`),
#                                      nested (reasoning.effort) or toggle (thinking.type)
#                           Responses  effort (usual)
#                           Messages   budget (usual) or adaptive
#                           Gemini     budget (usual) or level
#     always_thinks           true: `off` is sent as the lowest setting.
#     takes_budget            true: with the adaptive style, a client's own budget is taken too.
#     efforts                 those that it takes, of minimal, low, medium, high, xhigh and max; [] for none.
#                             Another becomes the next one below, or else the lowest. Unset: a client's
#                             own passes, and a translation uses low, medium and high.
#     least_effort            medium or high: a lower effort is raised to it.
#     tools_exclude_thinking  true: Chat refuses tools unless reasoning_effort is `none`. A request that
#                             must think goes through Responses, if the model speaks it.
#     reasoning_replay *      whether it takes reasoning back: accepted, required (in Chat) or refused.
#     empty_reasoning         false: where required reasoning is lost, a space stands in for it.
#     reasoning_per_key       true: what one key of a pool issued is not sent with another.
#     portable_reasoning      true: what one deployment of a model issued goes to its others too, unless it
#                             has reasoning_per_key.
#     thinking_updates        false: thinking.display `updates`, which needs a beta, becomes `summarized`.
#     signed_calls            true: Chat wants a thought signature on each step's first call.
#     binds_thinking          true: a signature covers all before it, so Sluice asks the provider to drop
#                             a restored block that no longer fits rather than refuse the request.

# OpenAI
- model: [gpt-3*, gpt-4*]
  set:
    thinking_style: none
    call_ids: limited
    json_arguments: false
    refused_types: [custom, tool_search, additional_tools]
- model: [gpt-4-1, gpt-4-1-mini, gpt-4-1-nano, gpt-4-1-2025-04-14, gpt-4-1-mini-2025-04-14,
          gpt-4-1-nano-2025-04-14, gpt-4o, gpt-4o-mini]
  set: {thinking_style: none}
- model: [o1*, o3*, o4*]
  set:
    output_cap_field: max_completion_tokens
    refused_params: [temperature, top_p]
    thinking_style: effort
    always_thinks: true
    efforts: [low, medium, high]
    reasoning_per_key: true
    verbosity: false
    call_ids: limited
    json_arguments: false
    refused_types: [custom, tool_search, additional_tools]
- model: [o3, o3-2025*, o3-pro*, o4*]
  set: {refused_params: [temperature, top_p, stop]}
- model: gpt-*
  since: 5
  set: &gpt_reasoning
    output_cap_field: max_completion_tokens
    refused_params: [temperature, top_p, stop]
    thinking_style: effort
    reasoning_per_key: true
    call_ids: limited
    json_arguments: false
# A deployment's name may have lost its dot, as in gpt-52.
- model: [gpt-5*, gpt-6*]
  set: *gpt_reasoning
- model: gpt-*
  since: 5
  set: {efforts: [low, medium, high]}
- model: [gpt-5, gpt-5-2025*, gpt-5-mini*, gpt-5-nano*]
  set: {always_thinks: true, efforts: [minimal, low, medium, high]}
- model: gpt-*
  since: 5.2
  set: {efforts: [low, medium, high, xhigh]}
- model: gpt-5-1-codex-max*
  set: {efforts: [low, medium, high, xhigh]}
- model: gpt-*
  since: 5.4
  set: {tools_exclude_thinking: true, phases: true}
- model: gpt-5-3-codex*
  set: {phases: true}
- model: gpt-*
  since: 5.6
  set: {efforts: [low, medium, high, xhigh, max], cache_lifetime: 30min, cache_refresh: prewarm}
- model: [gpt-4*, gpt-5*, gpt-6*]
  set: {cache_key: true}
# Codex declares its tools in an input item only for the newest models.
- model: gpt-5*
  before: 5.6
  set: {refused_types: [additional_tools]}
- model: gpt-5*
  before: 5.4
  set: {refused_types: [tool_search, additional_tools]}
- model: gpt-*-codex*
  set: {always_thinks: true, chat_tools: false}
- model: gpt-*-codex*
  before: 5.3
  set: {verbosity: false}
- model: gpt-5*-chat*
  set: {efforts: [], verbosity: false}
- model: gpt-*-astra*
  set: {always_thinks: true}
- model: gpt-*-sol*
  since: 6.1
  set: {always_thinks: true}
- model: gpt-*-pro*
  since: 5
  set: {always_thinks: true, least_effort: medium, chat_tools: false}
- model: gpt-5-pro*
  set: {least_effort: high}

# Anthropic
- model: claude-*
  set: {thinking_style: adaptive, takes_budget: true, keeps_cache_marks: true, call_ids: plain,
        portable_reasoning: true, needs_cache_marks: true}
- model: claude-*
  before: 4.8
  set: {system_messages: leading}
- model: claude-*
  before: 4.6
  set: {thinking_style: budget}
- model: claude-*
  before: 3.7
  set: {thinking_style: none}
- model: claude-opus-4-5*
  set: {efforts: [low, medium, high]}
- model: claude-*
  since: 4.6
  set: {efforts: [low, medium, high, max], prefill: false}
- model: claude-*
  since: 4.7
  set:
    efforts: [low, medium, high, xhigh, max]
    takes_budget: false
    refused_params: [temperature, top_p, top_k]
- model: [claude-opus-*, claude-sonnet-*]
  since: 5.5
  set: {always_thinks: true, forced_tool_choice: false, binds_thinking: true}
- model: claude-fable-*
  set:
    always_thinks: true
    forced_tool_choice: false
    binds_thinking: true
    refused_params: [temperature, top_p, top_k]
- model: [claude-sonnet-*, claude-haiku-*]
  since: 5.5
  set: {reasoning_per_key: true}

# Google
- model: gemini-*
  set: {thinking_style: level, always_thinks: true}
- model: gemini-*
  since: 3
  set: {efforts: [low, medium, high]}
- model: gemini-3-pro*
  set: {efforts: [low, high]}
- model: gemini-3*-flash*
  before: 3.7
  set: {efforts: [minimal, low, medium, high]}
- model: gemini-*
  since: 3.6
  set: {prefill: false}
- model: [gemini-3-5-flash-lite*, gemini-flash-*]
  set: {prefill: false}
- model: gemini-2-5*
  set: {thinking_style: budget}
- model: gemini-2-5-flash*
  set: {always_thinks: false}
- model: [gemini-1*, gemini-2-0*]
  set: {thinking_style: none}
- model: [gemini-1*, gemini-2*]
  set: {tools_exclude_json: true}
- host: generativelanguage.googleapis.com:*
  preset: gemini
  set: {signed_calls: true}

# DeepSeek. From version 4 on, its models think by default.
- model: deepseek-*
  set: {json_schema: false, documents: false, developer_role: false}
- model: deepseek-v*
  since: 4
  set: &deepseek_thinking
    thinking_style: toggle
    efforts: [low, medium, high, xhigh, max]
    reasoning_replay: required
    forced_tool_choice: false
- model: [deepseek-flash*, deepseek-reasoner*]
  set: *deepseek_thinking
- model: [deepseek-v*-pro*, deepseek-v4-pro]
  set: {images: false, documents: false}

# Mistral's tokenizer checks these wherever the model runs.
- model: [mistral-*, ministral-*, mixtral-*, magistral-*, codestral-*, devstral-*, pixtral-*, open-mistral-*,
          open-mixtral-*, labs-devstral-*]
  set: &mistral_order
    user_after_tool: false
    system_messages: leading
    developer_role: false
    prefill: false
    call_ids: nine
- host: api.mistral.ai:*
  preset: mistral
  set: *mistral_order
- host: api.mistral.ai:*
  preset: mistral
  set: {output_cap_field: max_tokens}
- preset: mistral
  set: {refused_params: [store, user, seed, logprobs, top_logprobs, logit_bias], verbosity: false}

# Kimi is trained on ids of its own form, and calls tools less well after others.
- host: api.moonshot.*
  preset: moonshot
  set: {call_ids: numbered}
- host: [api.moonshot.*, api.kimi.com:*]
  preset: moonshot
  set: {typed_schemas: true}
# Its sampling values are fixed, and any other is refused.
- preset: moonshot
  set:
    key_header: authorization
    developer_role: false
    refused_params: [temperature, top_p, presence_penalty, frequency_penalty]
    reasoning_replay: required
    empty_reasoning: false
    forced_tool_choice: false
- preset: moonshot
  model: kimi-k3*
  set: {thinking_style: effort, always_thinks: true, efforts: [low, high, max]}

- preset: xai
  set:
    refused_params: [presence_penalty, frequency_penalty, stop]
    refused_types: [custom, namespace, tool_search, additional_tools, agent_message]
- preset: xai
  model: grok-*
  since: 4.6
  set: {thinking_style: effort, always_thinks: true, efforts: [low, medium, high, xhigh]}
- preset: xai
  model: grok-build-*
  set: {efforts: []}

- preset: zai
  set: {output_cap_field: max_tokens, developer_role: false, json_schema: false, thinking_style: toggle}
- preset: zai
  model: glm-*
  since: 5.3
  set: {always_thinks: true, efforts: [low, high, max]}

- preset: minimax
  set: {developer_role: false}
- preset: qwen
  set: {developer_role: false, forced_tool_choice: false}

# Groq and Cerebras refuse fields that they do not know.
- preset: groq
  set:
    refused_params: [logprobs, top_logprobs, logit_bias, top_k, store, prompt_cache_key, prompt_cache_retention,
                     safety_identifier]
    refused_fields: [messages.name, messages.reasoning_content, messages.reasoning_details]
    verbosity: false
- preset: cerebras
  set: {refused_params: [store], refused_fields: [messages.reasoning_content], developer_role: false, verbosity: false}
- preset: [groq, cerebras, together, fireworks]
  model: gpt-oss-*
  set: {thinking_style: effort, always_thinks: true, efforts: [low, medium, high]}
- preset: together
  set: {developer_role: false}
- preset: [together, ollama, lmstudio, llamacpp]
  set: {output_cap_field: max_tokens}

- host: openrouter.ai:*
  preset: openrouter
  set: {thinking_style: nested, keeps_cache_marks: true, tools_exclude_thinking: false}
- host: openrouter.ai:*
  preset: openrouter
  model: claude-*
  set: {cache_marks: true, cache_refresh: one_token}

- host: api.openai.com:*
  preset: openai
  set: {cache_key: true}
- host: api.openai.com:*
  set: {output_cap_field: max_completion_tokens}

- host: ["*.openai.azure.com:*", "*.cognitiveservices.azure.com:*", "*.services.ai.azure.com:*"]
  set: {output_cap_field: max_completion_tokens, key_header: api-key}
- host: ["*.azure.com:*"]
  model: ["*mistral*", "*codestral*"]
  set: {output_cap_field: max_tokens}

# Ollama, on its usual port, ignores the other name without a word.
- host: [api.deepseek.com:*, openrouter.ai:*, "*:11434"]
  preset: [deepseek, openrouter]
  set: {output_cap_field: max_tokens}

# The clouds. Claude Code sends a gateway every beta flag and field that Anthropic's own API takes.
- cloud: [bedrock, vertex, azure]
  set: {usual_dialects: openai}
- cloud: [bedrock, azure]
  model: [gpt-*, o1*, o3*, o4*, codex-*]
  set: {usual_dialects: [openai, responses], output_cap_field: max_completion_tokens}
- cloud: bedrock
  model: gpt-*
  since: 5
  set: {usual_dialects: responses}
- cloud: vertex
  model: gemini-*
  set: {usual_dialects: gemini}
# An application profile's ARN ends in an id with no vendor.
- cloud: bedrock
  id: ["????????????"]
  set: {usual_dialects: anthropic}
- cloud: [bedrock, vertex, azure]
  model: claude-*
  set: {usual_dialects: anthropic}
- cloud: bedrock
  id: ["*amazon.*", "*ai21.*", "*cohere.*", "*meta.*", "*writer.*", "*stability.*", "*twelvelabs.*", "*luma.*",
       "*mistral.mistral-7b*", "*mistral.mixtral*", "*mistral.mistral-large-24*", "*mistral.mistral-small-24*"]
  set: {converse_only: true}
# Only Anthropic's own API is documented to take max_tokens 0.
- cloud: [bedrock, vertex, azure]
  model: claude-*
  set: {cache_refresh: one_token}
- cloud: [bedrock, vertex]
  set:
    allowed_betas: [context-1m-*, context-management-*, effort-*, compact-*, interleaved-thinking-*,
                    fine-grained-tool-streaming-*, tool-search-tool-*, tool-examples-*, computer-use-*,
                    token-efficient-tools-*, output-128k-*, thinking-binding-controls-*, web-search-*]
    renamed_betas: {advanced-tool-use-2025-11-20: tool-search-tool-2025-10-19}
    # inference_geo stays, so that a request which must run in one place is refused rather than moved.
    messages_params: [model, messages, system, max_tokens, stream, metadata, stop_sequences, temperature, top_p,
                      top_k, tools, tool_choice, thinking, output_config, context_management, cache_control,
                      inference_geo]
    refused_fields: ["*.cache_control.scope", messages.output_config]
    thinking_updates: false
- cloud: bedrock
  set: {provider_tools: false, refused_betas: web-search-*}
- cloud: bedrock
  bedrock_api: invoke
  set:
    messages_params: [model, messages, system, max_tokens, stream, metadata, stop_sequences, temperature, top_p,
                      top_k, tools, tool_choice, thinking, output_config, context_management, inference_geo]
- cloud: bedrock
  model: claude-*
  since: 5
  set:
    json_schema: false
    refused_fields: ["*.cache_control.scope", messages.output_config, tools.strict]
