#include <algorithm>

#include "../request_splice.hpp"
#include "../thinking.hpp"
#include "responses.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect::responses {
namespace {

using wire::Json;

bool is_reasoning(Json item) {
  return item["type"].is("reasoning");
}

bool is_model_output(Json item) {
  return is_reasoning(item) || item["role"].is("assistant") ||
         item["type"].escaped().bytes.ends_with("_call");
}

bool has_own_id(Json item) {
  return contains(item["id"].escaped().bytes, own_id_tag);
}

// Puts back the reasoning items that the target issued, and takes out the items and ids of others.
class HistoryRepair {
 public:
  HistoryRepair(RequestBuild& build, wire::Splice& splice) : build_(&build), splice_(&splice) {}

  void repair(Json input) {
    std::vector<Json> answer;
    for (const Json item : input) {
      if (is_model_output(item)) {
        answer.push_back(item);
      } else if (!answer.empty()) {
        repair_answer(answer);
        answer.clear();
      }
    }
    repair_answer(answer);
    splice_->remove_if(input, [this](Json item) { return is_foreign_reasoning(item); });
  }

 private:
  bool is_foreign_reasoning(Json item) const {
    return is_reasoning(item) &&
           (has_own_id(item) || build_->reasoning_restore.find(item["encrypted_content"].escaped()).foreign);
  }

  // `items` are the output of one answer.
  void repair_answer(std::span<const Json> items) {
    const auto first_call =
        std::ranges::find_if(items, [](Json item) { return item["call_id"].is_string(); });
    const Provenance provenance = first_call == items.end()
                                      ? Provenance{}
                                      : build_->reasoning_restore.find((*first_call)["call_id"].escaped());
    bool foreign = provenance.foreign;
    bool has_reasoning = false;
    for (const Json item : items) {
      if (is_foreign_reasoning(item)) {
        foreign = true;
        build_->drop("reasoning_state");
      } else if (is_reasoning(item)) {
        has_reasoning = true;
      } else if (foreign || has_own_id(item)) {
        splice_->remove_if(item, [](Json member) { return member.key_is("id"); });
      }
    }
    if (provenance.own && !provenance.own->state.blocks.empty() && !has_reasoning) {
      splice_->insert_before(*std::ranges::find_if_not(items, is_reasoning), provenance.own->state.blocks);
    }
  }

  RequestBuild* build_;
  wire::Splice* splice_;
};

}  // namespace

wire::Rope splice(RequestBuild& build) {
  RequestSplice splice(build);
  if (build.cap && build.request.root()["max_output_tokens"].integer() != build.cap) {
    splice.set("max_output_tokens", std::to_string(std::max(*build.cap, least_cap)));
  }
  if (const auto effort = thinking_effort(build.route_thinking(), build)) {
    splice.set_inside("reasoning", "effort", quote(*effort));
  }
  HistoryRepair(build, splice.inner()).repair(build.request.conversation);
  return splice.apply();
}

}  // namespace sluice::dialect::responses
