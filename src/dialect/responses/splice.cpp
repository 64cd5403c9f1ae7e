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
class History {
 public:
  History(Shaping& shaping, wire::Splice& splice) : shaping_(&shaping), splice_(&splice) {}

  void mend(Json input) {
    std::vector<Json> answer;
    for (const Json item : input) {
      if (is_model_output(item)) {
        answer.push_back(item);
      } else if (!answer.empty()) {
        mend_answer(answer);
        answer.clear();
      }
    }
    mend_answer(answer);
    splice_->remove_if(input, [this](Json item) { return is_foreign_reasoning(item); });
  }

 private:
  bool is_foreign_reasoning(Json item) const {
    return is_reasoning(item) &&
           (has_own_id(item) || shaping_->recall.find(item["encrypted_content"].escaped()).foreign);
  }

  // `items` are the output of one answer.
  void mend_answer(std::span<const Json> items) {
    const auto first_call =
        std::ranges::find_if(items, [](Json item) { return item["call_id"].is_string(); });
    const Provenance provenance =
        first_call == items.end() ? Provenance{} : shaping_->recall.find((*first_call)["call_id"].escaped());
    bool foreign = provenance.foreign;
    bool has_reasoning = false;
    for (const Json item : items) {
      if (is_foreign_reasoning(item)) {
        foreign = true;
        shaping_->drop("reasoning_state");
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

  Shaping* shaping_;
  wire::Splice* splice_;
};

}  // namespace

wire::Rope splice(Shaping& shaping) {
  RequestSplice splice(shaping);
  if (shaping.cap && shaping.request.root()["max_output_tokens"].integer() != shaping.cap) {
    splice.set("max_output_tokens", std::to_string(std::max(*shaping.cap, least_cap)));
  }
  if (const auto effort = thinking_effort(shaping.route_thinking(), shaping)) {
    splice.set_inside("reasoning", "effort", quote(*effort));
  }
  History(shaping, splice.inner()).mend(shaping.request.conversation);
  return splice.apply();
}

}  // namespace sluice::dialect::responses
