#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sluice/core/calendar.hpp"
#include "sluice/core/context.hpp"
#include "sluice/core/rates.hpp"
#include "sluice/core/reasons.hpp"
#include "sluice/core/time.hpp"
#include "sluice/core/usage.hpp"

namespace sluice {

// Who is calling, and for what. Every name is printable and at most `longest_name` bytes.
struct Caller {
  static constexpr std::size_t longest_name = 128;

  std::string key;  // its name; empty with no keys
  std::string user;
  std::string workspace;
  bool workspace_inferred = false;  // from a folder's name or the default, not from a key or header
  std::string persona;
  std::string task;
  std::string agent;       // one conversation or subagent
  std::string team;        // empty for none
  std::string repository;  // "git.example.com/acme/api"; empty where the agent names none
  std::string parent;      // the conversation that began this one, if a header names it

  // The conversation that its requests are shown in.
  const std::string& conversation() const { return parent.empty() ? agent : parent; }
  // A known agent says so in its mode, since it also names a parent for a conversation that is only renamed.
  bool is_subagent() const { return persona == "unknown" ? !parent.empty() : persona.ends_with("-subagent"); }

  bool operator==(const Caller&) const = default;
};

struct AttemptRecord {
  std::string model;
  std::string provider;
  std::string outcome;  // "ok", or the cause of its failure: "HTTP 529"
  Duration waited{};    // for limits and retry delays, before it started
  Duration took{};
  Day day;  // the day it is charged to
  Usage usage;
  bool estimated = false;      // the provider did not report all of `usage`
  std::optional<Rates> rates;  // surcharge included; absent for a model with no price
  std::optional<Money> cost;   // absent when tokens were used at an unknown price
  Duration started{};          // after the request arrived
  bool hedge = false;          // started while a slow attempt was still running
  std::string error;           // the provider's own words, only under log.provider_errors

  // Sluice ended it: the client left, or another model answered first.
  bool was_cancelled() const { return outcome.starts_with("cancelled"); }
  bool operator==(const AttemptRecord&) const = default;
};

// The inputs of routing and admission, stored so that a replay can use the same ones.
struct Demand {
  std::string operation;  // "converse", "complete", "embed" or "refresh"
  Tokens estimated_input = 0;
  std::optional<Tokens> output_cap;  // the client's own
  Tokens answers = 1;
  std::string failover_chain;  // X-Failover-Chain
  std::string provider_route;  // X-Provider-Route
  bool low_priority = false;

  bool operator==(const Demand&) const = default;
};

// Input that the conversation's last turn had left in a provider's cache, and that was paid for again.
struct CacheMiss {
  // Empty for no miss; else "model_changed", "deployment_changed", "key_changed", "tools_changed",
  // "system_changed", "history_rewritten", "settings_changed" or "expired".
  std::string cause;
  Tokens tokens = 0;
  Money cost;                // beyond what reading them from the cache would have cost
  bool after_pause = false;  // only for "expired": the pause was longer than the cache's lifetime

  bool operator==(const CacheMiss&) const = default;
};

// What kept a request from providers, or was found in it. Each is a list, with an item on each line.
struct Protection {
  std::string restrictions;  // their names
  std::string secrets;       // those that are new to its conversation: "npm-token in the result of Read"
  std::string marks;         // in decimal; see routing::RestrictionDecision

  bool operator==(const Protection&) const = default;
};

// A request as a turn of its conversation. A replay follows the cache and the stages by these.
struct TurnRecord {
  std::string stage;         // as read from the request, even if the conversation kept an earlier one
  std::uint64_t thread = 0;  // names one history, of which a conversation may have several
  std::uint64_t prefix = 0;  // a hash of the tools and the system prompt
  Tokens prefix_tokens = 0;  // an estimate; 0 if they are not cached apart from the messages
  std::int64_t blocks = 0;   // of the history
  bool continues = false;    // it begins with all that the thread's last turn sent
  bool is_side = false;      // a title, a compaction or the like
  bool in_tool_loop = false;
  bool has_reasoning = false;  // in its answer
  bool may_be_kept_warm = false;
  bool refuses_refresh = false;
  bool has_added_marks = false;  // its cache marks were Sluice's
  bool has_bought_long = false;  // it was Sluice that asked for the cache's longer lifetime

  bool operator==(const TurnRecord&) const = default;
};

// What Sluice's own decisions saved, at the prices of the time. A loss is negative.
struct Savings {
  Money marks;
  Money routing;
  Money warming;       // before its cost
  Money warming_cost;  // of refreshes, and of longer lifetimes

  Money net_warming() const { return warming - warming_cost; }
  Money total() const { return marks + routing + net_warming(); }
  Savings& operator+=(const Savings& other) {
    return *this = {marks + other.marks, routing + other.routing, warming + other.warming,
                    warming_cost + other.warming_cost};
  }
  bool operator==(const Savings&) const = default;
};

// What a request is to its conversation. A side request is a title or the like.
enum class RequestRole : std::uint8_t { turn, subagent, compaction, side, refresh };

inline constexpr std::array<std::string_view, 5> request_role_names{"turn", "subagent", "compaction", "side",
                                                                    "refresh"};

// All that is logged and stored about one request. It holds no secret and no prompt text, unless an attempt's
// `error` quotes some.
struct RequestRecord {
  std::string id;
  WallTime arrived;
  Day day;  // the day it ended
  Caller caller;
  std::string dialect;  // the client's
  std::string asked_model;
  std::string route;
  bool streamed = false;
  int status = 0;
  std::string outcome;  // "ok", "truncated", "interrupted" or an error code
  std::string finish;   // "stop", "tool_calls", "length", "content_filter", or empty
  Duration waited{};
  std::optional<Duration> first_output;
  Duration took{};
  // None if it was refused. The one that answered is last, even if a hedge started after it.
  std::vector<AttemptRecord> attempts;
  Demand demand;
  CacheMiss cache_miss;
  std::int64_t loop_repeats = 0;  // set once the loop guard flags its conversation
  Protection protection;
  TurnRecord turn;
  Savings saved;
  Reasons reasons;
  ContextRecord context;

  // A client may give any task, but not this.
  static constexpr std::string_view refresh_operation = "refresh";
  bool is_refresh() const { return demand.operation == refresh_operation; }
  bool is_tool_call() const { return dialect == "mcp"; }
  RequestRole role() const;
  // An empty one if it was refused.
  const AttemptRecord& last_attempt() const;
  // As its last attempt's provider counted it. 0 if that used no tokens.
  Tokens input() const { return last_attempt().usage.input; }
  // Null unless a model began to answer it.
  const AttemptRecord* answer() const {
    return status == 200 && !attempts.empty() ? &attempts.back() : nullptr;
  }
  // Of all its attempts. As in a report, it is unknown only if none of the tokens used has a price.
  std::optional<Money> cost() const;
  Money priced_cost() const { return cost().value_or(Money()); }
  // Of the attempts that did not answer.
  Money lost_cost() const;

  bool operator==(const RequestRecord&) const = default;
};

}  // namespace sluice
