#include "warming_edits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cache_marks.hpp"
#include "finished_body.hpp"

namespace sluice::dialect {

namespace {

bool needs_cache_key(const RequestBuild& build) {
  constexpr std::string_view name = "prompt_cache_key";
  const bool is_openai = build.provider == Dialect::openai || build.provider == Dialect::responses;
  return is_openai && build.quirks().cache_key && !build.refuses(name) &&
         !build.request.root()[name].exists() &&
         std::ranges::count(build.route_params(), name, &config::Param::name) == 0;
}

void ask_for_no_answer(config::CacheRefresh style, wire::Json root, wire::Splice& splice) {
  splice.remove_if(
      root, [](wire::Json member) { return member.key_is("stream") || member.key_is("stream_options"); });
  if (style != config::CacheRefresh::prewarm) {
    splice.set(root, root["max_completion_tokens"] ? "max_completion_tokens" : "max_tokens",
               style == config::CacheRefresh::no_output ? "0" : "1");
    return;
  }
  // A provider that ignores `prewarm` must not write a whole answer. Responses takes no lower cap.
  splice.set(root, "max_output_tokens", std::to_string(most_refresh_output));
  if (const wire::Json options = root["prompt_cache_options"]; options.is_object()) {
    splice.set(options, "prewarm", "true");
  } else {
    splice.set(root, "prompt_cache_options", R"({"prewarm":true})");
  }
}

}  // namespace

void apply_warming(const RequestBuild& build, wire::Rope& body) {
  const Warming& warming = build.target.warming;
  if (warming.cache_key && needs_cache_key(build))
    body =
        body.with_leading_members(fmt::format(R"("prompt_cache_key":"sluice-{:016x}",)", *warming.cache_key));
  if (!warming.is_long && !warming.is_refresh) return;

  edit_finished_body(body, [&](wire::Json root, wire::Splice& splice) {
    if (warming.is_refresh)
      ask_for_no_answer(refresh_style(build.request.summary.endpoint, build.target.model), root, splice);
    if (warming.is_long) lengthen_cache_marks(root, splice);
  });
}

}  // namespace sluice::dialect
