#include "health_board.hpp"

#include <fmt/format.h>

#include "notes.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

using limits::Health;
using Change = Health::Change;
using telemetry::Level;

std::string advice(const config::Model& model, std::size_t key, ProviderErrorKind kind) {
  const config::Provider& provider = *model.provider;
  const std::string key_setting =
      provider.keys.size() > 1 ? fmt::format("{}[{}]", provider.key_setting, key) : provider.key_setting;
  if (kind == ProviderErrorKind::key_refused) return "the provider refused Sluice's key; fix " + key_setting;
  if (kind == ProviderErrorKind::no_credit)
    return "the provider's account has no credit; top it up, or change " + key_setting;
  return fmt::format(
      "the provider has no such model at this URL; fix {} or providers.{}.base_url",
      model.listed ? fmt::format("models.{}.upstream_model", model.name) : "the client's model name",
      provider.name);
}

}  // namespace

HealthBoard::Pass::~Pass() {
  if (board_ != nullptr) failed({.kind = ProviderErrorKind::cancelled}, nullptr);
}

std::string_view HealthBoard::Pass::provider_key() const {
  const auto& keys = model_->provider->keys;
  return keys.empty() ? std::string_view{} : keys[pass_.key];
}

void HealthBoard::Pass::answered() {
  HealthBoard& board = *std::exchange(board_, nullptr);
  const std::scoped_lock lock(board.mutex_);
  const Change change = board.health_.answered(*model_, pass_).change;
  if (change == Change::breaker_closed) {
    board.end_probe();
    telemetry::Line(Level::info, "breaker closed: the model answers again").add("model", model_->name);
  }
}

bool HealthBoard::Pass::failed(const ProviderError& fault, const BreakerPolicy* breaker) {
  HealthBoard& board = *std::exchange(board_, nullptr);
  const std::scoped_lock lock(board.mutex_);
  const auto consequence = board.health_.failed(*model_, pass_, fault, breaker, Clock::now());
  if (pass_.is_probe) board.end_probe();
  if (board.tell_ && consequence.rest > Duration::zero())
    board.tell_(rest_note(*model_, Health::id_of(*model_, pass_.key), consequence.rest));
  report(consequence.change, fault);
  return consequence.has_another_key;
}

void HealthBoard::Pass::report(Change change, const ProviderError& fault) const {
  if (change == Change::none) return;
  const bool demoted = change == Change::demoted;
  telemetry::Line(demoted ? Level::error : Level::warn, demoted ? advice(*model_, pass_.key, fault.kind)
                                                                : "breaker opened: the model keeps failing")
      .add("model", model_->name)
      .add("cause", fault.cause);
}

HealthBoard::View HealthBoard::view(const config::Chain& chain) {
  View view;
  view.standings.reserve(chain.size());
  const std::scoped_lock lock(mutex_);
  view.at = Clock::now();
  view.probes_ended = probes_ended_;
  for (const auto& model : chain) view.standings.push_back(health_.standing(*model, view.at));
  return view;
}

std::optional<Duration> HealthBoard::down_for(const config::Model& model) {
  const std::scoped_lock lock(mutex_);
  const auto since = health_.down_since(model);
  return since ? std::optional(Clock::now() - *since) : std::nullopt;
}

bool HealthBoard::may_retry(const config::Model& model) {
  const std::scoped_lock lock(mutex_);
  return health_.may_retry(model, Clock::now());
}

std::optional<HealthBoard::Pass> HealthBoard::begin(const config::ModelPtr& model,
                                                    std::uint64_t conversation) {
  const std::scoped_lock lock(mutex_);
  const auto pass = health_.begin(*model, conversation, Clock::now());
  if (!pass) return std::nullopt;
  if (tell_ && pass->moved_conversation)
    tell_(key_note(*pass->moved_conversation, Health::id_of(*model, pass->key)));
  return std::optional<Pass>(std::in_place, *this, model, *pass);
}

void HealthBoard::lift_demotions() {
  const std::scoped_lock lock(mutex_);
  health_.lift_demotions();
}

void HealthBoard::rest(const config::Model& model, Health::KeyId key, TimePoint until) {
  const std::scoped_lock lock(mutex_);
  health_.rest(model, key, until);
}

void HealthBoard::keep_key(std::uint64_t moved_conversation, Health::KeyId key) {
  const std::scoped_lock lock(mutex_);
  health_.keep_key(moved_conversation, key);
}

bool HealthBoard::watch_probes(const View& seen, net::Waiter& waiter) {
  const std::scoped_lock lock(mutex_);
  if (probes_ended_ != seen.probes_ended) return false;
  if (watchers_.size() < most_watchers) watchers_.push_back(waiter.remote_signal());
  return true;
}

void HealthBoard::end_probe() {
  ++probes_ended_;
  for (const auto& wake : std::exchange(watchers_, {})) wake();
}

}  // namespace sluice::gateway
