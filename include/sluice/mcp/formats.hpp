#pragma once

#include <optional>
#include <span>

#include "sluice/core/buffer.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/mcp/tool.hpp"

// The JSON formats of tools, calls and results at /v1/mcp/tools and /v1/mcp/invoke.
namespace sluice::mcp {

enum class Format : std::uint8_t { openai, anthropic, responses, gemini, mcp };

Result<Format> format_named(std::string_view name);

// The value of `tools` in a request of that dialect, or in a tools/list result.
std::string write_tools(std::span<const Tool* const> tools, Format format);

struct Invocation {
  ToolName name;
  std::string arguments;  // a JSON object on one line
};

// Takes Sluice's own form, or one tool call as a model of any dialect wrote it.
Result<Invocation> read_invocation(Buffer body);

std::string write_envelope(const ToolName& name, const ToolResult& result, Duration took);

}  // namespace sluice::mcp
