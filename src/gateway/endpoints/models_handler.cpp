#include "gateway/endpoints/models_handler.hpp"

#include "gateway/endpoints/model_list.hpp"
#include "gateway/http/refusals.hpp"
#include "sluice/core/text.hpp"
#include "sluice/core/url_encoding.hpp"
#include "sluice/routing/offer.hpp"

namespace sluice::gateway {
namespace {

constexpr std::string_view all_models = "/models";
constexpr std::string_view one_model = "/models/";
constexpr std::string_view offer_path = "/offer";

Result<std::string> describe_models(const RequestContext& context, const config::Key* key) {
  const config::Config& config = context.snapshot.config();
  const Dialect client = context.reply.dialect();
  if (context.path == all_models) return list_models(config, key, client);
  if (context.path != offer_path)
    return describe_model(config, key, context.path.substr(one_model.size()), client);
  const auto offer = routing::offer_to(config, key, form_value(context.head().query(), "model"));
  if (!offer) return offer.error();
  return routing::write_offer(*offer);
}

}  // namespace

bool ModelsHandler::serves(const RequestContext& context) const {
  return context.path == all_models || context.path == offer_path || context.path.starts_with(one_model);
}

net::Task<Rejection> ModelsHandler::handle(const RequestContext& context) {
  const Result<Principal> principal = context.authenticate(config::KeyScope::inference);
  if (!principal) co_return principal.error();
  if (context.method() == "POST" && contains(context.path, ":")) {
    co_return Failure{.code = ErrorCode::not_found,
                      .message =
                          "Of Gemini's methods, Sluice serves generateContent, streamGenerateContent and "
                          "countTokens.",
                      .final = true};
  }
  if (context.method() != "GET") co_return wrong_method(context.reply, "GET");

  const Result<std::string> body = describe_models(context, principal->key());
  if (!body) co_return body.error();
  context.reply.send_json(200, *body);
  co_return std::nullopt;
}

}  // namespace sluice::gateway
