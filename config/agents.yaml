# How Sluice tells from a request alone which agent sent it, in which mode, from which folder.
# Built into the binary. A config extends it under `recognition:`, in this same shape.
#
# An agent has lists of markers:
#   when            any one of them identifies the agent; the first agent that fits is taken
#   modes           side jobs such as titles; the first that fits gives the mode
#   switches        modes that a conversation enters and leaves; the latest in the request counts
#   workspace       gives the working directory; the first that fits counts, in the latest text it fits
#   workspace_hint  gives a file's path, whose folder serves when nothing better is known
# and `default_mode`, and `conversation_headers`, of which the first one present names the conversation.
# `parent_headers` name the conversation that began this one. Without such a header, a conversation is named by the
# user's first text. `preambles` lists how the texts begin that the agent itself puts before that one.
#
# A marker looks at a `header`, or `in` one or more of:
#   system     system and developer text          last_user  the last text of the last user message
#   user       user text, never a tool's result   tool_path  a path among a tool call's arguments
# It fits a text that `starts` so and `contains` that. With `after` in place of `contains`, its value is
# the text from there `until` a terminator (default: the line's end). `mode` names the mode that it
# stands for; with neither `mode` nor `after`, that is plain work.
#
# `repositories` and `directories` list fields of the body, or of a `header` that holds JSON. In a `field`, * is
# each member or element. The value is the string there; with `key: true`, the member's name; and with `parts`,
# those members of the object there. The first repository found is the one in reports.

agents:
  claude-code:
    when:
      - {header: user-agent, starts: claude-cli/}
      - {header: x-claude-code-session-id}
    modes:
      - {in: system, starts: You are naming a coding session, mode: title}
      - {in: last_user, starts: "CRITICAL: Respond with TEXT ONLY", mode: compaction}
      # These headers come with CLAUDE_CODE_GATEWAY_HINT_HEADERS=1.
      - {header: x-claude-code-request-class, starts: compaction, mode: compaction}
      - {header: x-claude-code-request-class, starts: auxiliary, mode: auxiliary}
      - {header: x-claude-code-request-class, starts: subagent, mode: subagent}
      - {header: x-claude-code-request-class, starts: workflow, mode: subagent}
      - {header: x-claude-code-agent-id, mode: subagent}
      - {in: system, starts: "x-anthropic-billing-header:", contains: cc_is_subagent=true, mode: subagent}
    switches:
      - {in: user, starts: <system-reminder>, contains: Plan mode is active, mode: plan}
      - {in: user, starts: <system-reminder>, contains: "## Exited Plan Mode"}
      - {in: system, contains: Plan mode is active, mode: plan}
      - {in: system, contains: "## Exited Plan Mode"}
    workspace:
      - {in: user, starts: <system-reminder>, after: " - Primary working directory: "}
      - {in: system, after: " - Primary working directory: "}
    workspace_hint:
      - {in: tool_path, after: ""}
    conversation_headers: [x-claude-code-agent-id, x-claude-code-session-id]
    parent_headers: [x-claude-code-session-id]
    repositories:
      - {field: safeguards.*.classifier_context.git_state.visibility.origin, parts: [host, remote]}
      - {field: safeguards.*.classifier_context.git_state.visibility.remotes.*, parts: [host, remote]}
    directories:
      - {field: safeguards.*.classifier_context.git_state.cwd}
    signals:
      errors: ["<tool_use_error>"]

  codex:
    when:
      - {header: originator, starts: codex}
      - {header: user-agent, starts: codex}
    modes:
      - {header: x-codex-turn-metadata, contains: '"thread_source":"thread_title"', mode: title}
      - {header: x-codex-turn-metadata, contains: '"request_kind":"compaction"', mode: compaction}
      - {header: x-openai-subagent, mode: subagent}
    switches:
      - {in: system, starts: "<collaboration_mode># Plan Mode", mode: plan}
      - {in: system, starts: <collaboration_mode>}
    workspace:
      - {in: user, starts: <environment_context>, after: <cwd>, until: </cwd>}
    conversation_headers: [thread-id, session-id]
    parent_headers: [session-id, x-codex-parent-thread-id]
    repositories:
      - {header: x-codex-turn-metadata, field: workspaces.*.associated_remote_urls.origin}
      - {header: x-codex-turn-metadata, field: workspaces.*.associated_remote_urls.*}
    directories:
      - {header: x-codex-turn-metadata, field: workspaces.*, key: true}
    signals:
      shell_tools: [exec, write_stdin]
      errors: [Script failed, "*apply_patch verification failed", patch rejected, exec command rejected,
               exec_command failed, failed to parse function arguments, unsupported call, aborted by user]

  # Kilo's CLI is a fork of opencode, and its earlier extension one of Roo Code. So it is tried before both.
  kilo:
    when:
      - {header: user-agent, starts: Kilo-Code/}
      - {header: x-title, starts: Kilo Code}
      - {in: system, starts: You are Kilo}
    modes:
      - {in: system, starts: You are a title generator, mode: title}
      - {in: system, starts: You are a context summarization agent, mode: compaction}
      - {header: x-parent-session-id, mode: subagent}
      - {in: system, contains: You are in Ask mode, mode: ask}
      - {in: system, contains: You are an expert software debugger, mode: debug}
    switches:
      - {in: user, starts: "\n\n<system-reminder>\n# Native Plan Mode", mode: plan}
      - {in: user, starts: "\n\n<system-reminder>\nThe active agent has changed from plan"}
    workspace:
      - {in: user, starts: "\n\n<environment_details>", after: "Working directory: "}
      - {in: system, after: "Working directory: "}
      - {in: system, after: "Current Workspace Directory: "}
    conversation_headers: [x-session-id]
    parent_headers: [x-parent-session-id]
    signals: &opencode_signals
      errors: [Could not find oldString, oldString not found, Found multiple matches, "File * not found",
               File not found, "File * has been modified since", You must read, The user rejected permission,
               The user has specified a rule, No changes to apply, Path is a directory, Tool execution aborted,
               "The * tool was called with invalid arguments", apply_patch verification failed,
               "*tool terminated command after"]

  opencode:
    when:
      - {header: user-agent, starts: opencode/}
      - {in: system, starts: You are opencode}
    modes:
      - {in: system, starts: You are a title generator, mode: title}
      - {in: system, starts: You are a context summarization agent, mode: compaction}
      - {header: x-parent-session-id, mode: subagent}
    switches:
      - {in: user, starts: <system-reminder>, contains: "# Plan Mode - System Reminder", mode: plan}
      - {in: user, starts: <system-reminder>, contains: operational mode has changed from plan to build}
    workspace:
      - {in: system, after: "Working directory: "}
      - {in: system, after: "Workspace root folder: "} # "/" outside a git repository
    signals: *opencode_signals
    conversation_headers: [x-session-id]
    parent_headers: [x-parent-session-id]

  roo:
    when:
      - {header: user-agent, starts: RooCode/}
      - {header: x-title, starts: Roo Code}
      - {in: system, starts: You are Roo}
      - {header: user-agent, starts: ZooCode/} # a fork
    modes:
      - {in: system, contains: summarization-only request, mode: compaction}
    switches:
      - {in: user, starts: <environment_details>, after: <slug>, until: </slug>}
    default_mode: code
    workspace:
      - {in: system, after: "Current Workspace Directory: "}
    signals:
      errors: ['{"status":"error"', '{"status":"denied"', "*<error_details>", "*The tool execution failed",
               Changes were rejected, No changes needed, No file operations found, "*Process terminated by signal",
               The command was terminated]

  cline:
    when:
      - {header: user-agent, starts: Cline/}
      - {in: system, starts: You are Cline}
    switches:
      - {in: user, starts: <environment_details>, contains: "# Current Mode\nPLAN MODE", mode: plan}
      - {in: user, starts: <environment_details>, contains: "# Current Mode\nACT MODE"}
      - {in: system, contains: You are in Plan mode, mode: plan}
    workspace:
      - {in: system, after: "4. Working Directory: "}
      - {in: system, after: "Current Working Directory: "}
    signals:
      errors: ['*"success":false', "*The tool execution failed", "*The user denied this operation", '{"error":',
               "*is blocked by the .clineignore"]

  continue:
    when:
      - {header: user-agent, starts: Continue}
      - {in: system, starts: <important_rules>, contains: You are in}
      - {in: system, starts: You are an agent in the Continue CLI}
    modes:
      - {in: last_user, starts: Please provide a concise summary of our conversation so far, mode: compaction}
      - {in: system, contains: You are in plan mode, mode: plan}
      - {in: system, contains: You are operating in _Plan Mode_, mode: plan}
      - {in: system, contains: You are in chat mode, mode: chat}
    workspace:
      - {in: system, after: "<env>\nWorking directory: "}

  gemini-cli:
    when:
      - {header: user-agent, starts: GeminiCLI}
      - {header: user-agent, contains: proxy_client=geminicli} # in VS Code's terminal
      - {in: system, starts: You are Gemini CLI}
    modes:
      - {in: system, contains: responsible for distilling chat history, mode: compaction}
      - {in: system, contains: you MUST call the `complete_task` tool, mode: subagent}
      - {in: system, contains: "# Active Approval Mode: Plan", mode: plan}
      - {in: system, contains: You are a specialized Task Routing AI, mode: auxiliary}
      - {in: system, contains: You are an expert code-editing assistant, mode: auxiliary}
      - {in: last_user, starts: Summarize the user's primary intent, mode: title}
    workspace:
      - {in: [user, system], after: "**Workspace Directories:**\n  - "}
    preambles: [<session_context>]
    signals:
      edit_tools: [replace]

  qwen-code:
    when:
      - {header: user-agent, starts: QwenCode/}
      - {in: system, starts: You are Qwen Code}
    modes:
      - {in: system, contains: You are the component that summarizes a conversation, mode: compaction}
      - {in: system, contains: "Generate a concise, sentence-case title", mode: title}
      - {in: system, starts: You are now acting as the managed memory extraction subagent, mode: auxiliary}
    # Its plan mode is left out: only a tool's result says that a plan was approved, so the mode would never end.
    workspace:
      - {in: user, after: "I'm currently working in the directory: "}
    preambles: [<system-reminder>]
    signals:
      errors: [File not found, Failed to edit, "File * has not been read", Command timed out]

  pi:
    when:
      - {header: user-agent, starts: pi/}
      - {in: system, contains: "inside pi, a coding agent harness"}
    modes:
      - {in: system, starts: You are a context summarization assistant, mode: compaction}
    workspace:
      - {in: system, after: "<cwd>\n"}
      - {in: system, after: "Current working directory: "}
    conversation_headers: [x-session-affinity]
    signals:
      errors: [ENOENT, EACCES, EISDIR, Could not find, "Found * occurrences", Validation failed, "*Command timed out"]

  copilot:
    when:
      - {in: system, starts: You are the GitHub Copilot CLI}
    workspace:
      - {in: system, after: "* Current working directory: "}
    signals:
      edit_tools: [create]
      errors: ["Path * does not exist", "Path * already exists", No match found]

  zed:
    when:
      - {header: user-agent, starts: Zed/}
      - {in: system, starts: You are the Zed coding agent}
    workspace:
      - {in: system, after: "contains the following root directories:\n\n- `", until: "`"}
    signals:
      shell_tools: [terminal]

  goose:
    when:
      - {in: system, starts: You are a general-purpose AI agent called goose}
    workspace:
      - {in: user, after: <working-directory>, until: </working-directory>}
    signals:
      shell_tools: [developer__shell]

  aider:
    when:
      - {in: system, starts: Act as an expert architect engineer}
      - {in: system, starts: Act as an expert software developer}
      - {in: system, starts: Act as an expert code analyst}
      - {in: system, starts: You are an expert software engineer, contains: one-line Git commit messages}
    modes:
      - {in: system, starts: Act as an expert architect engineer, mode: architect}
      - {in: system, starts: Act as an expert code analyst, mode: ask}
      - {in: system, contains: one-line Git commit messages, mode: commit}

# What a conversation's stage is read from. These hold for every agent, and an agent's own `signals` add to them.
#   edit_tools        tools that change files
#   shell_tools       tools that run commands
#   edit_commands     commands that change files; arguments are split at ; & and |
#   scratch_commands  commands that fit those, but change none of the project's
#   errors            results with which any tool has failed, beside Messages' own is_error. One that begins with *
#                     counts only for the two kinds of tool above.
#   exit_codes        the words before a command's exit status, which then says whether it failed
#   command_errors    results with which a command has failed, where there is no exit status
# Names are matched in any letter case. A pattern fits a text that begins so, and * in it stands for any text.
signals:
  edit_tools: [edit, multiedit, write, notebookedit, notebook_edit, editor,
               patch, apply_patch, apply_diff, write_to_file,
               replace_in_file, insert_content, search_and_replace, search_replace, edit_file, write_file,
               create_file, str_replace, str_replace_editor, str_replace_based_edit_tool]
  shell_tools: [bash, powershell, shell, shell_command, exec_command, execute_command, run_command, run_commands,
                run_shell_command]
  edit_commands: ["*Begin Patch", "*sed -i", "*perl -pi", "*git apply", "*cat >", "*cat <<* > ", "*echo * > ",
                  "*echo * >> ", "*printf * > ", "*printf * >> ", "*tee * <<"]
  scratch_commands: ["* > /dev/", "* >/dev/", "*git apply --check"]
  errors: ["Error:", "Error ", "error:"]
  exit_codes: ["exited with code ", "with exit code ", "Exit code: ", "Exit Code: ", "Exit code ", '"exit_code":']
  command_errors: ["*Traceback (most recent call last)", "*AssertionError", "*SyntaxError", "*ModuleNotFoundError",
                   "*command not found", "*No such file or directory", "*Connection refused", "*Command timed out",
                   "*Segmentation fault", "*npm error", "*npm ERR!", "*: error: ", "*error[E", "*error TS",
                   "*panicked at", "*FAILED", "*--- FAIL", "FAIL ", "*\nFAIL ", "*fatal: ", "*TypeError",
                   "*: undefined: "]

# The task that a mode stands for. Any other mode is `edit`.
tasks:
  plan: plan
  architect: plan
  debug: debug
  ask: explain
  review: review
  reviewer: review
  title: summary
  commit: summary
  compaction: compaction
  auxiliary: auxiliary

# Globs for what an agent may append to a model's name. They are removed only from a name that is not known as it
# stands. Do not list what chooses another model or price at a provider, such as OpenRouter's ":free".
model_selectors: [
  "[*]",            # Claude Code's window, as in [1m]
  ":1m", ":fast",   # Cline
  ":thinking",      # Roo
  ":off", ":minimal", ":low", ":medium", ":high", ":xhigh", ":max",   # an effort
]
