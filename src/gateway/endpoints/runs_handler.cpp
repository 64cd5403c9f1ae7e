#include "gateway/endpoints/runs_handler.hpp"

#include "gateway/http/refusals.hpp"

namespace sluice::gateway {
namespace {

constexpr std::string_view one_run = "/runs/";

}  // namespace

bool RunsHandler::serves(const RequestContext& context) const {
  return context.path.starts_with(one_run);
}

net::Task<Rejection> RunsHandler::handle(const RequestContext& context) {
  const Result<Principal> principal = context.authenticate(config::KeyScope::inference);
  if (!principal) co_return principal.error();
  if (context.method() != "GET") co_return wrong_method(context.reply, "GET");
  context.reply.send_json(200, runs_.figures_of(context.path.substr(one_run.size())).to_json());
  co_return std::nullopt;
}

}  // namespace sluice::gateway
