#include "draft.hpp"

#include <algorithm>

#include "arguments.hpp"

namespace sluice::dialect {

Draft::Draft(RequestBuild& build) : build_(&build), json_(build.request.body.view()) {
  json_.object();
}

wire::JsonWriter& Draft::member(std::string_view name) {
  members_.emplace_back(name);
  return json_.key(name);
}

void Draft::option(std::string_view name, std::string_view json) {
  if (build_->refuses(name)) {
    build_->drop(name);
  } else {
    member(name).raw(json);
  }
}

void Draft::sampling(const Conversation& conversation, std::span<const SamplingName> names) {
  for (const auto& [name, value] : conversation.sampling) {
    const auto known = std::ranges::find(names, name, &SamplingName::first);
    if (known == names.end()) {
      build_->drop(name);
    } else {
      option(known->second, value);
    }
  }
}

void Draft::joined_text(std::span<const Content> content) {
  json_.long_string();
  Escaped separator;
  for (const Content& part : content) {
    if (!part.is_text()) continue;
    json_.piece(separator).piece(part.value);
    separator = {"\\n\\n"};
  }
  json_.end();
}

void Draft::url(const Content& attachment) {
  json_.long_string();
  if (!attachment.is_link()) json_.piece({"data:"}).piece(attachment.media_type).piece({";base64,"});
  json_.piece(attachment.value).end();
}

void Draft::arguments_as_object(const Arguments& arguments) {
  if (arguments.object.empty()) {
    json_.raw(arguments_object(arguments.string));
  } else {
    json_.raw(arguments.object);
  }
}

void Draft::arguments_as_string(const Arguments& arguments) {
  if (!arguments.object.empty()) {
    json_.string({escape(arguments.object)});
  } else if (const auto mended = mended_arguments(arguments.string, build_->quirks(), build_->provider)) {
    json_.string({escape(*mended)});
  } else {
    json_.string(arguments.string.empty() ? Escaped{"{}"} : arguments.string);
  }
}

void Draft::cache_mark(wire::Json mark) {
  constexpr int most_marks = 4;
  if (!mark) return;
  if (cache_marks_ == most_marks) {
    build_->drop("cache_control");
    return;
  }
  ++cache_marks_;
  json_.raw("cache_control", mark.raw());
}

Provenance Draft::reasoning_of(const Turn& turn) {
  Provenance found;
  if (!turn.calls.empty()) found = build_->reasoning_restore.find_call(turn.calls.front().client_id);
  if (!found.is_known() && turn.reasoning) found = build_->reasoning_restore.find(*turn.reasoning);
  if (found.foreign || (turn.reasoning && !found.own)) build_->drop("reasoning_state");
  return found;
}

wire::Rope Draft::finish(std::span<const config::Param> params) {
  for (const config::Param& param : params) {
    if (std::ranges::count(members_, param.name) == 0 && !build_->refuses(param.name)) {
      json_.raw(escape(param.name), param.json);
    }
  }
  return json_.end().take();
}

bool has_attachment(std::span<const Content> content) {
  return !std::ranges::all_of(content, &Content::is_text);
}

}  // namespace sluice::dialect
