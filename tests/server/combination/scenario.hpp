#pragma once

#include <array>
#include <random>
#include <string>

#include "sluice/core/dialect.hpp"
#include "support/chat.hpp"
#include "support/dialects.hpp"

// What the combination test draws from a seed. A new feature adds a field here, with its config and its
// requests.
namespace sluice::test {

using Random = std::mt19937;

// Of two users. The first is also an admin.
inline constexpr std::string_view first_key = "sk-caller-0123456789-first";
inline constexpr std::string_view second_key = "sk-caller-0123456789-second";

// A config. Model "a" falls back to "b", and "cheap" serves the workspace's overdraft.
struct Features {
  // The workspace "api" has these in every config, so no reload excuses passing them.
  static constexpr int budget_usd = 20;
  static constexpr int overdraft_usd = 2;

  bool hedging = false;
  bool whole_delivery = false;
  bool overdraft = false;
  bool key_pool = false;
  bool user_budgets = false;
  bool model_budget = false;
  bool few_slots = false;
  bool early_headers = false;
  bool repair = false;
  bool gateway_budget = false;
  bool fit_cap = false;
  bool preset = false;       // the second provider is one
  bool tracing = false;      // to the collector that OTEL_EXPORTER_OTLP_ENDPOINT names
  bool deployments = false;  // "a" is also at a cloud, whose token a command prints
  bool team_budgets = false;
  bool secrets = false;  // they are looked for, and keep a conversation from the cloud and the first provider
  bool keep_warm = false;
  bool stages = false;  // half of the conversations that have edited go to "b" first
  bool provider_errors = false;

  static Features draw(Random& random);
  std::string yaml() const;
};

enum class Behaviour : std::uint8_t {
  answer,
  answer_slowly,
  answer_with_reasoning,
  answer_at_another_tier,
  answer_from_the_cache,
  overloaded,
  throttled,
  reset,
  break_before_output,
  break_after_output,
  error_event,
  reject,
  refuse_the_key,
  refuse_a_field,
  refuse_the_cap,
  fumble,
  finish_with_failure,
};

// One request, and what each provider does with it. From the third call on, a provider answers.
struct DrawnRequest {
  static constexpr std::int64_t output_cap = 1000;

  int number = 0;
  Dialect dialect = Dialect::openai;
  bool stream = false;
  bool hangs_up = false;
  bool asks_for_much = false;  // an output cap that no budget covers
  bool has_secret = false;
  bool has_edited = false;
  bool is_in_run = false;  // as from `sluice run`
  std::string_view key;
  std::array<std::array<Behaviour, 2>, 2> behaviour_of_provider{};

  static DrawnRequest draw(Random& random, int number);
  Post post() const;
  // The number of the request that a provider has received.
  static std::size_t number_in(const Message& request);
  // The whole text of every good answer to it.
  std::string answer_text() const { return "answer " + std::to_string(number); }
  // `earlier_calls` is how often this provider has had this request.
  Script script(std::size_t provider, std::size_t earlier_calls) const;
};

}  // namespace sluice::test
