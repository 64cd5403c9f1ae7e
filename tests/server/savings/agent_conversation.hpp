#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "support/http.hpp"

namespace sluice::test {

// A growing conversation in the shape of Claude Code's, with its cache marks.
class AgentConversation {
 public:
  using json = nlohmann::json;

  explicit AgentConversation(std::string session, const std::string& model = "strong")
      : request{{"model", model}, {"max_tokens", 4000}}, session_(std::move(session)) {
    request["system"] = {{{"type", "text"}, {"text", std::string(12'000, 's')}}};
    add("user", {{"type", "text"}, {"text", "Task " + session_ + ". " + std::string(20'000, 'u')}});
  }

  AgentConversation& say(const std::string& text) {
    add("assistant", {{"type", "text"}, {"text", "Done."}});
    return add("user", {{"type", "text"}, {"text", text}});
  }

  AgentConversation& call(const std::string& tool, const std::string& result = std::string(2000, 'r'),
                          bool is_error = false) {
    const std::string id = "call_" + std::to_string(request["messages"].size());
    add("assistant", {{"type", "tool_use"}, {"id", id}, {"name", tool}, {"input", {{"command", "make"}}}});
    return add("user",
               {{"type", "tool_result"}, {"tool_use_id", id}, {"content", result}, {"is_error", is_error}});
  }

  AgentConversation& fail() { return call("Bash", "Exit code 2", true); }

  HeaderLines headers() const {
    HeaderLines all = more_headers;
    all.insert(all.end(), {"User-Agent: claude-cli/2", "X-Claude-Code-Session-Id: " + session_});
    return all;
  }

  std::string body() const {
    json marked = request;
    if (has_marks) {
      marked["system"][0]["cache_control"] = {{"type", "ephemeral"}};
      marked["messages"].back()["content"].back()["cache_control"] = {{"type", "ephemeral"}};
    }
    return marked.dump();
  }

  Message send_to(std::uint16_t port) const {
    return Client(port).send("POST", "/v1/messages", body(), headers()).finish();
  }

  json request;
  HeaderLines more_headers;
  bool has_marks = true;

 private:
  AgentConversation& add(const std::string& role, const json& block) {
    request["messages"].push_back({{"role", role}, {"content", json::array({block})}});
    return *this;
  }

  std::string session_;
};

}  // namespace sluice::test
