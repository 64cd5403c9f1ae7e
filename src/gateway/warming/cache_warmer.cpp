#include "gateway/warming/cache_warmer.hpp"

#include "sluice/core/scope_exit.hpp"

namespace sluice::gateway {

CacheWarmer::CacheWarmer(net::Loop& loop, ConversationStore& conversations, Send send)
    : loop_(loop),
      conversations_(conversations),
      send_(std::move(send)),
      timer_(loop, [this] { start_due_refreshes(); }) {
  conversations.on_turn([this](const routing::ConversationState& state) { note_turn(state); });
}

void CacheWarmer::configure(const config::Config& config) {
  const std::scoped_lock lock(mutex_);
  is_on_ = config.keeps_any_warm() && !has_stopped_;
  limit_ = config.server.max_warm_size;
  if (!is_on_) prompts_.clear();
}

void CacheWarmer::stop() {
  {
    const std::scoped_lock lock(mutex_);
    has_stopped_ = true;
    is_on_ = false;
    prompts_.clear();
  }
  for (net::Exchange* exchange : std::exchange(running_, {})) exchange->waiter().cancel();
}

CacheWarmer::Holdings CacheWarmer::holdings() {
  const std::scoped_lock lock(mutex_);
  return {prompts_.count(), prompts_.size()};
}

bool CacheWarmer::buys_long(const savings::WarmingTerms& terms) {
  const std::scoped_lock lock(mutex_);
  return policy_.buys_long(terms, Clock::now());
}

bool CacheWarmer::is_worth_refreshing(const savings::WarmingTerms& terms, const savings::IdlePrompt& prompt) {
  const std::scoped_lock lock(mutex_);
  return policy_.is_worth_refreshing(terms, prompt, Clock::now());
}

void CacheWarmer::hold(const HeldPrompts::Prompt& prompt) {
  const std::scoped_lock lock(mutex_);
  if (is_on_) prompts_.add(prompt, limit_);
}

void CacheWarmer::schedule(const HeldPrompts::Prompt& prompt, TimePoint due) {
  const std::scoped_lock lock(mutex_);
  prompts_.set_due(prompt, due);
  if (due >= timer_due_) return;
  // Only its own loop may set the timer.
  loop_.post([this] { start_due_refreshes(); });
  timer_due_ = due;
}

void CacheWarmer::drop(const HeldPrompts::Prompt& prompt) {
  const std::scoped_lock lock(mutex_);
  prompts_.remove(prompt);
}

std::pair<HeldPrompts::Prompt, TimePoint> CacheWarmer::suspend(std::uint64_t thread) {
  const std::scoped_lock lock(mutex_);
  return prompts_.suspend(thread);
}

void CacheWarmer::drop_thread(std::uint64_t thread) {
  const std::scoped_lock lock(mutex_);
  prompts_.remove_thread(thread);
}

void CacheWarmer::note_turn(const routing::ConversationState& state) {
  // A node of an earlier version sends no thread.
  if (!is_on_ || state.thread == 0) return;
  const std::scoped_lock lock(mutex_);
  if (prompts_.is_answered(state.thread)) prompts_.remove_thread(state.thread);
  policy_.note(state.cache.lifetime,
               {state.thread, state.cache.sent, state.cacheable, state.reused, state.awaits_tool,
                state.may_be_kept_warm},
               Clock::now());
}

// It starts one at a time, so that the loop's own requests are served in between.
void CacheWarmer::start_due_refreshes() {
  HeldPrompts::Prompt due;
  {
    const std::scoped_lock lock(mutex_);
    const TimePoint now = Clock::now();
    const bool has_room = running_.size() < most_at_once;
    if (has_room && prompts_.next_due() <= now) due = prompts_.take_next_due();
    timer_due_ = has_room ? prompts_.next_due() : now + 20ms;
    timer_.set(timer_due_);
  }
  if (due) net::spawn(refresh(std::move(due)));
}

net::Task<> CacheWarmer::refresh(HeldPrompts::Prompt prompt) {
  using Kind = RefreshResult::Kind;
  if (!resources_) resources_ = std::make_unique<Resources>();
  net::InternalExchange exchange(loop_, prompt->head, resources_->memory, resources_->workers);
  bool goes_on = false;
  const ScopeExit end([&] {
    running_.erase(&exchange);
    if (!goes_on) drop(prompt);
  });
  running_.insert(&exchange);
  const RefreshResult result = co_await send_(*prompt, exchange);

  savings::IdlePrompt& idle = prompt->idle;
  if (result.kind == Kind::renewed) {
    idle.entry.last_used = result.sent;
    conversations_.remember_refresh(prompt->key, result.sent);
    schedule(prompt, idle.refresh_due());
  } else if (result.kind == Kind::postponed) {
    constexpr int tries = 4;
    schedule(prompt, Clock::now() + (idle.entry.expires() - idle.refresh_due()) / tries);
  } else if (result.kind == Kind::refused) {
    conversations_.remember_refresh(prompt->key, std::nullopt);
  }
  goes_on = result.kind == Kind::renewed || result.kind == Kind::postponed;
}

}  // namespace sluice::gateway
