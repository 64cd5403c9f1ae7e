# What the simulated provider does, by a word in the request.
- {contains: linger, text: "word ", repeat: 1000, pace: 1s}
- {contains: stumble, model: claude-*, status: 529}
- {contains: throttle, model: gpt-*, status: 429, retry_after: 10min}
- {contains: fumble, model: deepseek-*, times: 1, text: "a b c", break_after: 2}
- {text: Done., input_tokens: 42000, output_tokens: 600}
