#pragma once

#include "support/dialects.hpp"
#include "support/gateway_test.hpp"

namespace sluice::test {

// A daemon with a model for each dialect at each provider: "openai" at A, "openai-2" at B, and so on.
class DialectTest : public GatewayTest {
 protected:
  // `top` is further lines of config.
  void start_dialects(std::string_view top = "") { start_dialects(a.url(), b.url(), top); }
  void start_dialects(const std::string& first_url, const std::string& second_url, std::string_view top);

  Message ask(Dialect client, const nlohmann::json& request, const HeaderLines& headers = {}) const;
  // Expects a 200.
  Seen see(Dialect client, const nlohmann::json& request, const HeaderLines& headers = {}) const;
  static nlohmann::json last_body(Provider& provider);
};

}  // namespace sluice::test
