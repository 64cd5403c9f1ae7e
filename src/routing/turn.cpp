#include "sluice/routing/turn.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::routing {
namespace {

// A request that forces one tool wants a structured answer, not a tool loop.
bool may_use_tools(wire::Json request) {
  const wire::Json choice = request["tool_choice"];
  return !request["tools"].empty() && !choice["name"] && !choice["function"] &&
         request["toolConfig"]["functionCallingConfig"]["allowedFunctionNames"].empty();
}

std::uint64_t hash_of_settings(wire::Json request) {
  std::uint64_t hash = 0;
  for (const std::string_view name : {"tool_choice", "thinking", "reasoning", "reasoning_effort"})
    hash = stable_hash(request[name].raw(), hash);
  for (const wire::Json of_gemini : {request["toolConfig"], request["generationConfig"]["thinkingConfig"]}) {
    if (of_gemini) hash = stable_hash(of_gemini.raw(), hash);
  }
  return hash;
}

std::uint64_t hash_of_first(const std::vector<bool>& flags, std::size_t count) {
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < std::min(count, flags.size()); ++i) {
    if (flags[i]) hash = stable_hash("", hash + i);
  }
  return hash;
}

double prefix_share(std::span<const dialect::Piece> pieces) {
  std::size_t all = 0;
  std::size_t prefix = 0;
  for (const dialect::Piece& piece : pieces) {
    if (prefix == all && piece.kind <= dialect::Piece::Kind::system) prefix += piece.bytes.size();
    all += piece.bytes.size();
  }
  return all == 0 ? 0 : static_cast<double>(prefix) / static_cast<double>(all);
}

bool keeps_prompt(const Outline& outline, const Outline& earlier) {
  return outline.keeps_history && outline.tools == earlier.tools && outline.system == earlier.system;
}

std::uint64_t deployment_hash(const config::Model& model) {
  return model.deployment.id.empty() ? 0 : stable_hash(model.id());
}

Money extra_cost(Tokens missed, const AttemptRecord& attempt) {
  if (!attempt.rates) return {};
  const Tokens written = std::min(missed, attempt.usage.cache_write);
  const Usage paid{.input = missed,
                   .cache_write = written,
                   .cache_write_long = std::min(written, attempt.usage.cache_write_long)};
  const Usage if_cached{.input = missed, .cached = missed};
  return std::max(Money(), cost_of(paid, *attempt.rates) - cost_of(if_cached, *attempt.rates));
}

}  // namespace

Turn::Turn(const dialect::Request& request, const Caller& caller, std::optional<ConversationState> earlier,
           std::uint64_t opening)
    : earlier_(earlier),
      outline_(outline_of(request.pieces, earlier_ ? &earlier_->outline : nullptr)),
      settings_(hash_of_settings(request.root())),
      endpoint_(request.summary.endpoint),
      asked_(stable_hash(request.summary.model)),
      blocks_(static_cast<std::int64_t>(request.blocks)),
      prefix_share_(prefix_share(request.pieces)),
      has_system_mark_(request.has_system_mark),
      purpose_(purpose_of(caller)),
      is_subagent_(caller.is_subagent()),
      is_from_agent_(caller.persona != "unknown" || may_use_tools(request.root())),
      is_own_refresh_(request.summary.output_cap.value_or(most_tokens) <= 1 ||
                      request.root()["prompt_cache_options"]["prewarm"].is_true()),
      has_own_lifetime_(request.summary.has_long_cache_mark),
      thread_(earlier_ && earlier_->thread != 0 && (outline_.has_answer || purpose_ == Purpose::compaction)
                  ? earlier_->thread
                  : opening) {}

Turn::Purpose Turn::purpose_of(const Caller& caller) {
  if (caller.task == "summary") return Purpose::summary;
  if (caller.task == "compaction") return Purpose::compaction;
  return caller.task == "auxiliary" ? Purpose::auxiliary : Purpose::work;
}

bool Turn::continues() const {
  const ConversationState* const last = earlier();
  return last != nullptr && keeps_prompt(outline_, last->outline) && settings_ == last->settings &&
         !has_lost_reasoning_;
}

bool Turn::is_cached_at(const config::Model& model, TimePoint now) const {
  const ConversationState* const last = earlier();
  return continues() && last->model == stable_hash(model.name) &&
         last->deployment == deployment_hash(model) && now < last->cache.expires();
}

bool Turn::may_be_kept_warm() const {
  const bool warms_itself =
      is_own_refresh_ || has_own_lifetime_ || (earlier() != nullptr && earlier()->warms_itself);
  return !is_side() && !warms_itself && is_worth_caching();
}

std::optional<StageMove> Turn::stage_move(Tokens input, TimePoint now, WallTime time) const {
  const ConversationState* const last = earlier();
  if (last == nullptr || (is_side() && !continues())) return std::nullopt;
  const bool is_warm = continues() && last->model == last->first_model && now < last->cache.expires();
  return StageMove{.earlier = last->stage,
                   .first_model = last->first_model,
                   .input = input,
                   .cached = is_warm ? last->cacheable : 0,
                   .caches = last->cacheable > 0,
                   .endpoint = endpoint_,
                   .has_own_marks = !last->has_added_marks,
                   .is_side = is_side(),
                   .in_reasoning_loop = outline_.in_tool_loop && last->loop_has_reasoning,
                   .time = time};
}

bool Turn::extends_earlier() const {
  return earlier_ && outline_.has_answer && keeps_prompt(outline_, earlier_->outline);
}

bool Turn::should_list_tools() const {
  constexpr std::uint64_t turns_between_lists = 50;
  const ConversationState* const last = earlier();
  return last == nullptr || last->outline.tools != outline_.tools || last->turns % turns_between_lists == 0;
}

bool Turn::is_worth_caching() const {
  if (is_side()) return extends_earlier();
  return is_from_agent_ || outline_.has_answer;
}

void Turn::set_restored_reasoning(const std::vector<bool>& restored) {
  restored_ = {restored.size(), hash_of_first(restored, restored.size())};
  has_lost_reasoning_ = earlier_ && outline_.keeps_history && earlier_->restored.hash != 0 &&
                        earlier_->restored.hash != hash_of_first(restored, earlier_->restored.answers);
}

Affinity Turn::affinity(TimePoint now) const {
  if (!earlier_) return {};
  Affinity affinity{earlier_->deployment, outline_.has_answer};
  if (outline_.in_tool_loop)
    affinity.age = earlier_->loop_has_reasoning ? Duration::zero() : now - earlier_->moved_at;
  return affinity;
}

std::size_t Turn::first_choice(const config::Chain& chain, const config::Policy& policy, TimePoint now) {
  if (!earlier_ || earlier_->model == earlier_->first_model || policy.return_after == Duration::zero())
    return 0;
  if (earlier_->first_model != stable_hash(chain.front()->name)) return 0;
  if (!outline_.has_answer || (is_side() && !extends_earlier())) return 0;
  // A retry of the same turn contains nothing from the fallback model, so it need not stay there.
  if (outline_.length == earlier_->outline.length && !earlier_->stayed_on_fallback) return 0;

  const bool has_settled = now - earlier_->moved_at >= policy.return_after;
  const bool may_return = outline_.in_tool_loop ? has_settled && !earlier_->loop_has_reasoning
                                                : has_settled || !earlier_->fell_back_again;
  const auto kept =
      std::ranges::find(chain, earlier_->model, [](const auto& model) { return stable_hash(model->name); });
  stays_on_fallback_ = !may_return && kept != chain.end();
  return stays_on_fallback_ ? static_cast<std::size_t>(kept - chain.begin()) : 0;
}

std::int64_t Turn::loop_repeats(const config::LoopGuard& guard) const {
  const bool is_enabled = guard.action != config::LoopGuard::Action::off && !is_side();
  return is_enabled && outline_.repeats >= guard.repeats ? outline_.repeats : 0;
}

std::optional<Failure> Turn::stop_loop(const config::LoopGuard& guard) const {
  if (guard.action != config::LoopGuard::Action::stop || loop_repeats(guard) == 0) return std::nullopt;
  return Failure{
      .code = ErrorCode::loop_detected,
      .message = fmt::format(
          "Sluice stopped this conversation: it made the same tool call with the same result {} times "
          "running. Send a message that tells the agent what to do instead, or change loop_guard.",
          outline_.repeats),
      .final = true};
}

CacheMiss Turn::answered(const Answer& answer, TimePoint now) {
  if (is_side() && earlier_ && (purpose_ == Purpose::auxiliary || !extends_earlier())) return {};
  const ConversationState none;
  const ConversationState& last = earlier() == nullptr ? none : *earlier();
  const Usage& usage = answer.attempt.usage;
  const std::uint64_t model = stable_hash(answer.model.name);
  const Tokens cacheable = cacheable_after(answer.attempt);
  ConversationState& state = state_.emplace(ConversationState{
      .outline = outline_,
      .settings = settings_,
      .first_model = stable_hash(answer.plan.chain.front()->name),
      .model = model,
      .deployment = deployment_hash(answer.model),
      .provider_key = stable_hash(answer.provider_key),
      .cacheable = cacheable,
      .restored = restored_,
      .moved_at = now,
      .loop_has_reasoning = answer.has_reasoning,
      .thread = thread_,
      .turns = last.turns + 1,
      .asked = asked_,
      .stage = StageState::after(last.turns == 0 ? nullptr : &last.stage, answer.plan, usage.output,
                                 answer.has_reasoning),
      .cache = CacheEntry::after(usage, answer.sent, answer.model.quirks.cache_lifetime, last.cache.is_long),
      .reused = continues() && last.model == model ? last.cacheable : 0,
      .input = usage.input,
      .has_cached = last.has_cached || cacheable > 0,
      .has_added_marks = answer.has_added_marks,
      .awaits_tool = answer.has_calls,
      .may_be_kept_warm = may_be_kept_warm() && (answer.has_calls || !is_subagent_),
      .warms_itself = is_own_refresh_ || last.warms_itself,
      .refused_refresh = last.refused_refresh && last.model == model});
  if (!earlier_ || !outline_.has_answer) return {};
  note_fallback(state, *answer.plan.policy, now);
  return cache_miss(state, answer.attempt);
}

void Turn::describe(const Answer& answer, TurnRecord& record) const {
  const Usage& usage = answer.attempt.usage;
  // A provider that reports no writes caches every prefix by itself.
  const bool caches_prefix = has_system_mark_ || answer.has_added_marks || usage.cache_write == 0;
  record.thread = thread_;
  record.prefix = outline_.tools + 3 * outline_.system;
  record.prefix_tokens =
      caches_prefix ? static_cast<Tokens>(prefix_share_ * static_cast<double>(usage.input)) : 0;
  record.blocks = blocks_;
  record.continues = continues();
  record.is_side = is_side();
  record.in_tool_loop = outline_.in_tool_loop;
  record.has_reasoning = answer.has_reasoning;
  record.may_be_kept_warm = state_ && state_->may_be_kept_warm;
  record.has_added_marks = answer.has_added_marks;
}

void Turn::note_fallback(ConversationState& state, const config::Policy& policy, TimePoint now) const {
  const bool is_on_first = state.model == state.first_model;
  const bool has_moved = state.model != earlier_->model;
  state.stayed_on_fallback = stays_on_fallback_ && !has_moved;
  if (!has_moved) state.loop_has_reasoning |= outline_.in_tool_loop && earlier_->loop_has_reasoning;
  if (is_on_first) {
    state.has_returned = has_moved || earlier_->has_returned;
    if (!has_moved && state.deployment == earlier_->deployment) state.moved_at = earlier_->moved_at;
  } else if (state.stayed_on_fallback) {
    state.moved_at = earlier_->moved_at;
    state.fell_back_again = earlier_->fell_back_again;
  } else {
    const bool was_on_fallback = earlier_->model != earlier_->first_model;
    state.fell_back_again =
        was_on_fallback || (earlier_->has_returned && now - earlier_->moved_at < policy.return_after);
  }
}

CacheMiss Turn::cache_miss(const ConversationState& current, const AttemptRecord& attempt) const {
  const Tokens expected = std::min(earlier_->cacheable, attempt.usage.input);
  const Tokens missed = expected - attempt.usage.cached;
  // A small loss is only the step in which a provider caches.
  if (attempt.estimated || missed < std::max(shortest_cached, expected / 10)) return {};
  const std::string_view cause = miss_cause(current);
  const bool is_after_pause = cause == "expired" && current.cache.sent >= earlier_->cache.expires();
  return {std::string(cause), missed, extra_cost(missed, attempt), is_after_pause};
}

// The causes are checked in the order of the provider's cache key. If nothing changed, the entry was gone.
std::string_view Turn::miss_cause(const ConversationState& current) const {
  if (current.model != earlier_->model) return "model_changed";
  if (current.deployment != earlier_->deployment) return "deployment_changed";
  if (current.provider_key != earlier_->provider_key) return "key_changed";
  if (outline_.tools != earlier_->outline.tools) return "tools_changed";
  if (outline_.system != earlier_->outline.system) return "system_changed";
  if (!outline_.keeps_history) return "history_rewritten";
  if (has_lost_reasoning_) return "reasoning_lost";
  return current.settings == earlier_->settings ? "expired" : "settings_changed";
}

}  // namespace sluice::routing
