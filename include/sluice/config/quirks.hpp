#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/core/dialect.hpp"
#include "sluice/core/time.hpp"

namespace sluice::config {

enum class Thinking : std::uint8_t { off, minimal, low, medium, high, xhigh, max };
inline constexpr std::array<std::string_view, 7> thinking_names{"off",  "minimal", "low", "medium",
                                                                "high", "xhigh",   "max"};

enum class ThinkingStyle : std::uint8_t { usual, none, effort, nested, toggle, budget, adaptive, level };
enum class ReasoningReplay : std::uint8_t { accepted, required, refused };
enum class SystemMessages : std::uint8_t { anywhere, leading, first };
enum class CallIdFormat : std::uint8_t { any, limited, plain, portable, nine, numbered };

enum class CacheRefresh : std::uint8_t { none, no_output, one_token, prewarm };

// Which of the quirks that remove content came from a name pattern or a host. Such a quirk shapes a
// translation, but within one dialect the provider decides.
struct Presumed {
  bool images = false;
  bool documents = false;
  bool json_schema = false;
  bool tools_exclude_json = false;
  bool reasoning_replay = false;
  bool thinking_style = false;
  bool refused_types = false;
};

// How one model at one provider departs from its dialect. config/quirks.yaml describes each field.
struct Quirks {
  std::string output_cap_field;
  std::string key_header;
  bool stream_usage = true;
  std::vector<std::string> refused_params;
  std::vector<std::string> refused_fields;
  std::vector<std::string> refused_headers;
  std::vector<std::string> refused_betas;
  std::optional<std::vector<std::string>> allowed_betas;
  std::vector<std::pair<std::string, std::string>> renamed_betas;
  std::optional<std::vector<std::string>> messages_params;
  std::vector<Dialect> usual_dialects;
  bool converse_only = false;

  bool images = true;
  std::optional<bool> documents;
  bool json_schema = true;
  bool tools_exclude_json = false;
  bool verbosity = true;

  bool forced_tool_choice = true;
  bool chat_tools = true;
  bool provider_tools = true;
  std::vector<std::string> refused_types;
  bool typed_schemas = false;
  bool cumulative_arguments = false;

  bool user_after_tool = true;
  bool alternating_roles = false;
  SystemMessages system_messages = SystemMessages::anywhere;
  bool developer_role = true;
  bool prefill = true;
  CallIdFormat call_ids = CallIdFormat::any;
  std::optional<bool> json_arguments;
  bool phases = false;
  bool strict_history = false;
  bool text_results = false;

  std::optional<bool> cache_marks;
  bool keeps_cache_marks = false;
  bool needs_cache_marks = false;
  Duration cache_lifetime = 5min;
  std::optional<CacheRefresh> cache_refresh;
  bool cache_key = false;

  ThinkingStyle thinking_style = ThinkingStyle::usual;
  bool always_thinks = false;
  bool takes_budget = false;
  std::optional<std::vector<Thinking>> efforts;
  Thinking least_effort = Thinking::off;
  bool tools_exclude_thinking = false;
  ReasoningReplay reasoning_replay = ReasoningReplay::accepted;
  bool empty_reasoning = true;
  bool reasoning_per_key = false;
  bool signed_calls = false;
  bool binds_thinking = false;
  bool portable_reasoning = false;
  bool thinking_updates = true;

  Presumed presumed;

  // Whether a top-level field of a request in that dialect is left out.
  bool refuses(Dialect dialect, std::string_view param) const {
    if (std::ranges::find(refused_params, param) != refused_params.end()) return true;
    return dialect == Dialect::anthropic && messages_params &&
           std::ranges::count(*messages_params, param) == 0;
  }
};

inline constexpr std::string_view converse_only_error =
    "Bedrock serves this model only through Converse, which Sluice does not speak; choose Claude, or a model "
    "of its "
    "OpenAI-compatible routes";

// What one `quirks:` section sets; the fields it leaves out keep their values.
class QuirkChanges {
 public:
  template <class Value>
  void set(Value Quirks::* field, Value value) {
    changes_.emplace_back([field, value = std::move(value)](Quirks& quirks) { quirks.*field = value; });
  }

  // Notes that one of the values set here removes content.
  void track(bool Presumed::* field) { tracked_.push_back(field); }

  void apply_to(Quirks& quirks, bool is_presumed = false) const {
    for (const auto& change : changes_) change(quirks);
    for (const auto field : tracked_) quirks.presumed.*field = is_presumed;
  }

 private:
  std::vector<std::function<void(Quirks&)>> changes_;
  std::vector<bool Presumed::*> tracked_;
};

}  // namespace sluice::config
