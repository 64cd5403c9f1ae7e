#include <nlohmann/json.hpp>

#include "fuzz.hpp"
#include "sluice/mcp/client_message.hpp"
#include "sluice/mcp/line_reader.hpp"
#include "sluice/mcp/message.hpp"

namespace sluice::fuzz {
namespace {

void require_one_json_line(const std::string& text) {
  // A number too large for a double is still JSON.
  const auto is_json = [&] {
    try {
      return !nlohmann::json::parse(text).is_discarded();
    } catch (const nlohmann::json::out_of_range&) {
      return true;
    } catch (const nlohmann::json::parse_error&) {
      return false;
    }
  };
  require(is_json() && text.find_first_of("\r\n") == std::string::npos, "a message is JSON on one line",
          text);
}

void try_as_a_servers(Buffer line) {
  const auto message = mcp::Message::read(std::move(line));
  if (!message) return;
  for (const wire::Json definition : (*message)["result"]["tools"]) {
    const auto tool = mcp::Tool::read("server", definition);
    if (!tool) continue;
    const std::array tools{&*tool};
    for (const mcp::Format format :
         {mcp::Format::openai, mcp::Format::anthropic, mcp::Format::gemini, mcp::Format::mcp})
      require_one_json_line(mcp::write_tools(tools, format));
    std::ignore = tool->routing_headers(R"({"a":"b","c":{"d":1}})");
  }
}

void try_as_a_clients(std::string_view line) {
  if (const auto call = mcp::read_invocation(Buffer(line))) require_one_json_line(call->arguments);
  if (const auto message = mcp::ClientMessage::read(Buffer(line), {})) {
    if (message->kind == mcp::ClientMessage::Kind::call_tool)
      require_one_json_line(message->call_result(mcp::ToolResult{}));
  } else {
    require_one_json_line(message.error().body);
  }
}

}  // namespace

void try_input(std::string_view input) {
  const std::size_t piece_size = 1 + 7 * take_choice(input, 16);
  constexpr std::size_t longest = 600;
  mcp::LineReader reader(longest);
  for (std::size_t at = 0; at < input.size(); at += piece_size) {
    std::string_view piece = input.substr(at, piece_size);
    while (auto event = reader.next(piece)) {
      require(event->line.size() <= longest, "no line is kept past its bound");
      try_as_a_clients(event->line.view());
      try_as_a_servers(std::move(event->line));
    }
  }
}

}  // namespace sluice::fuzz
