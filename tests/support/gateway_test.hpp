#pragma once

#include <optional>

#include "support/chat.hpp"
#include "support/process.hpp"

namespace sluice::test {

inline constexpr std::string_view key_of_a = "sk-provider-a-0123456789";
inline constexpr std::string_view chat_path = "/v1/chat/completions";

// Additions to the usual config, in which model "a" at provider "pa" falls back to "b" at "pb".
// The first five are members of a YAML flow map, such as "limits: {concurrency: 1}".
struct Extra {
  std::string a;
  std::string b;
  std::string provider_a;
  std::string provider_b;
  std::string defaults;
  std::string top;  // whole lines
};

// The real daemon on four threads, between a test's clients and two scripted providers. Afterwards it
// checks what must hold after any scenario: no call or reservation is left open, each budget has counted what
// the ledger holds, the daemon exits cleanly, and its log has no key and no prompt.
class GatewayTest : public testing::Test {
 protected:
  void TearDown() override;

  void start(const Extra& extra = {});
  // A whole config but for `listen`, `threads` and `data_dir`. $A and $B stand for the providers' URLs.
  void start_with(std::string yaml, const Strings& variables = {});
  // Each sends SIGHUP, and says whether the daemon took the config. The last two first replace it by a
  // rename.
  testing::AssertionResult reload();
  testing::AssertionResult reload(const Extra& extra);
  testing::AssertionResult reload_with(std::string yaml);
  // Ends the daemon with that signal, and starts it again on the same data.
  void restart(int signal);

  // The request is sent; its response is still to be read.
  std::unique_ptr<Client> open(std::string_view body, const HeaderLines& headers = {},
                               std::string_view path = chat_path) const;
  Message post(std::string_view body, const HeaderLines& headers = {},
               std::string_view path = chat_path) const;
  Message get(std::string_view path, const HeaderLines& headers = {}) const;

  // A command on the daemon's config and data, with no provider secret in its environment.
  Finished sluice(const Strings& arguments) const { return run_sluice(arguments, folder.path()); }
  Parsed report(Strings arguments = {}) const;
  // Waits for the log line of a request.
  Parsed log_of(const Message& response);

  TempFolder folder;
  Provider a;
  Provider b;
  std::optional<Process> daemon;
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;
  // A test sets these if it makes the ledger lose rows or hold other nodes', or makes the daemon throw.
  bool ledger_differs_by_design = false;
  bool expects_exceptions = false;

 private:
  void write_config(std::string yaml) const;
  void launch();

  Strings variables_;
  std::string config_in_force_;
};

}  // namespace sluice::test
