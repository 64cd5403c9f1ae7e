#pragma once

#include <functional>
#include <string>
#include <vector>

namespace sluice::config {

// How one model at one provider departs from its dialect. config/quirks.yaml describes each field.
struct Quirks {
  std::string output_cap_field;
  std::string key_header;
  bool stream_usage = true;
  std::vector<std::string> refused_params;
};

// What one `quirks:` section sets; the fields it leaves out keep their values.
class QuirkChanges {
 public:
  template <class Value>
  void set(Value Quirks::* field, Value value) {
    changes_.emplace_back([field, value = std::move(value)](Quirks& quirks) { quirks.*field = value; });
  }

  void apply_to(Quirks& quirks) const {
    for (const auto& change : changes_) change(quirks);
  }

 private:
  std::vector<std::function<void(Quirks&)>> changes_;
};

struct QuirkRule {
  std::vector<std::string> hosts;   // globs for HOST:PORT; none means any
  std::vector<std::string> models;  // globs for the upstream name without its vendor; none means any
  QuirkChanges changes;
};

}  // namespace sluice::config
