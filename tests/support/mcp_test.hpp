#pragma once

#include "support/gateway_test.hpp"

namespace sluice::test {

inline constexpr std::string_view invoke_path = "/v1/mcp/invoke";

// What the scripted children write down, through a named pipe.
class Diary {
 public:
  explicit Diary(const std::filesystem::path& file);
  Diary(const Diary&) = delete;
  Diary& operator=(const Diary&) = delete;
  ~Diary();

  testing::AssertionResult says(std::string_view text, std::size_t times = 1);
  // So far.
  std::size_t count(std::string_view text);
  // The number after the last such word: "started" or "worker".
  pid_t process(std::string_view word);

 private:
  bool read_more(Duration limit);

  int descriptor_;
  std::string text_;
};

// Waits for that process to end.
testing::AssertionResult ends(pid_t process);

// The daemon with MCP servers: children that run mcp_server.sh, and the provider `b` as one over HTTP.
class McpTest : public GatewayTest {
 protected:
  // The value of an entry in mcp_servers.
  static std::string child(std::string_view more = "", std::string_view manner = "handshake");
  static Extra with_servers(std::string_view entries, std::string_view top = "");
  // One child, named "s".
  void start_child(std::string_view more = "", std::string_view top = "");

  static std::string call_of(std::string_view tool, std::string_view arguments = "{}");
  // `tool` is server__tool.
  Message invoke(std::string_view tool, std::string_view arguments = "{}", const HeaderLines& headers = {});
  std::unique_ptr<Client> begin(std::string_view tool, const HeaderLines& headers = {});
  static std::string text_of(const Message& envelope);
  Strings listed(const HeaderLines& headers = {});

  Diary diary{folder.path() / "diary"};
};

}  // namespace sluice::test
