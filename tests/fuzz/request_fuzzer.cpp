#include "dialects.hpp"
#include "sluice/routing/restrictions.hpp"
#include "sluice/routing/turn.hpp"

namespace sluice::fuzz {

void try_input(std::string_view input) {
  const auto client = static_cast<Dialect>(take_choice(input, client_dialects));
  const std::size_t route = take_choice(input, 2);
  const auto request = dialect::read_request({client}, Buffer(input), gemini_target);
  if (!request) return;
  const routing::Identity identity = routing::identify(*request, {}, nullptr, four_dialects());
  routing::decide_restrictions(four_dialects(), identity, *request, [](std::uint64_t) { return false; });
  const routing::Turn turn(*request, identity.caller, std::nullopt);

  const bool is_json = nlohmann::json::accept(request->body.view());
  const dialect::HistoryReasoning reasoning(*request, {"", identity.caller.agent});
  for (std::size_t provider = 0; provider < four_dialects().catalogue.models().size(); ++provider) {
    const auto outgoing = dialect::prepare(*request, {}, target_in(provider, route, &reasoning));
    if (!outgoing || !is_json) continue;
    const std::string body = outgoing->body.str();
    require(may_be_json(body), "JSON from a client gives JSON for a provider", body);
  }
}

}  // namespace sluice::fuzz
