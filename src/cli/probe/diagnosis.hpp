#pragma once

#include <cstdint>
#include <string>

#include "provider_line.hpp"
#include "sluice/net/call.hpp"

namespace sluice::cli {

enum class Verdict : std::uint8_t { ok, warning, failed };

// What a finding is about. A refused `permission` may be the key's fault or the model's.
enum class Part : std::uint8_t { connection, key, permission, model };

struct Finding {
  Verdict verdict = Verdict::ok;
  Part part = Part::connection;
  std::string detail;
  std::string setting;  // the one to look at, if any; never its value
};

// A model to try, and where the config gives its upstream name.
struct Candidate {
  config::ModelPtr model;
  std::string setting;
};

// Each puts an outcome that is not ok into words, and finds what is to blame.
Finding diagnose(const config::Provider& provider, const net::CallError& error);
// `has_list` says that the provider has shown its base_url to be right.
Finding diagnose(const config::Config& config, const Candidate& candidate, const Outcome& outcome,
                 bool has_list);
// A 401, or a redirect: of the answers to a list, those that need no second opinion.
std::optional<Finding> diagnose_list(const config::Provider& provider, const Outcome& outcome);

}  // namespace sluice::cli
