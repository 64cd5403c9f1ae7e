#include "agent_body.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

#include "sluice/core/escape.hpp"

namespace sluice::bench {
namespace {

class Filler {
 public:
  std::string prose(std::size_t size) {
    return fill(size, std::to_array<std::string_view>({"The change ", "keeps ", "each file ",
                                                       "and its tests ", "in step. ", "Use `read_files` ",
                                                       "before you edit.\n", "naïve — ", "请先读文件。"}));
  }
  std::string code(std::size_t size) {
    return fill(size, std::to_array<std::string_view>(
                          {"    const total = items.reduce((sum, item) => sum + item.price, 0);\n",
                           "    if (!order) throw new Error(\"no such order\");\n", "  }\n\n",
                           "  // Prices are kept in cents, to avoid rounding. 价格以分计 ✓\n",
                           "export async function handle(request: Request): Promise<Response> {\n",
                           "\treturn path.replace(/\\\\/g, \"/\");\n"}));
  }
  std::size_t up_to(std::size_t most) { return random_() % most + 1; }

 private:
  template <class Pieces>
  std::string fill(std::size_t size, const Pieces& pieces) {
    std::string text;
    while (text.size() < size) text += pieces.at(random_() % pieces.size());
    return text;
  }

  std::mt19937 random_{1};
};

std::string tools(std::size_t count, Filler& filler) {
  std::string list;
  for (std::size_t i = 0; i < count; ++i) {
    list += fmt::format(
        R"({}{{"type":"function","function":{{"name":"tool_{}","description":{},"parameters":{{"type":"object","properties":{{)"
        R"("path":{{"type":"string","description":{}}},"lines":{{"type":"array","items":{{"type":"integer"}}}}}},)"
        R"("required":["path"],"additionalProperties":false}}}}}})",
        i == 0 ? "" : ",", i, quote(filler.prose(count > 1 ? 400 : 20)),
        quote(filler.prose(count > 1 ? 80 : 10)));
  }
  return list;
}

}  // namespace

std::string agent_body(std::size_t size, const std::string& model) {
  Filler filler;
  const std::size_t system_size = std::min<std::size_t>(size / 16, 8000);
  const std::string system = "You are Cline, an AI coding agent. " + filler.prose(system_size) +
                             "\n4. Working Directory: /srv/shop-api\n" + filler.prose(system_size);
  std::string body = fmt::format(
      R"({{"model":{},"stream":true,"stream_options":{{"include_usage":true}},"tools":[{}],"messages":[)"
      R"({{"role":"system","content":{}}},{{"role":"user","content":"Fix the totals."}})",
      quote(model), tools(std::clamp<std::size_t>(size / 8000, 1, 24), filler), quote(system));
  for (int turn = 0; body.size() + 300 < size; ++turn) {
    const std::size_t result_size = std::min(filler.up_to(5000), (size - body.size() - 300) * 9 / 10);
    body += fmt::format(
        R"(,{{"role":"assistant","content":{0},"tool_calls":[{{"id":"call_{1}","type":"function","function":{{"name":"tool_0",)"
        R"("arguments":"{{\"path\":\"src/{1}.ts\"}}"}}}}]}},{{"role":"tool","tool_call_id":"call_{1}","content":{2}}})",
        quote(filler.prose(std::min<std::size_t>(result_size, 150))), turn, quote(filler.code(result_size)));
  }
  return body + "]}";
}

std::string roo_turn(int turn, const std::string& model) {
  const auto mode_at = [](int at) -> std::string_view {
    if (at <= 5) return "architect";
    return at <= roo_turns - 4 ? "code" : "reviewer";
  };
  const auto note = [&](int at) {
    return quote(
        fmt::format("<environment_details>\n# Current Time\n10:{:02}\n# Current "
                    "Mode\n<slug>{}</slug>\n</environment_details>",
                    at, mode_at(at)));
  };
  Filler filler;
  const std::string tool_list = tools(16, filler);
  const std::string system =
      fmt::format("You are Roo, in {} mode. {}\nCurrent Workspace Directory: /srv/shop-api\n", mode_at(turn),
                  filler.prose(20'000));
  std::string body = fmt::format(
      R"({{"model":{},"stream":true,"tools":[{}],"messages":[{{"role":"system","content":{}}},)"
      R"({{"role":"user","content":[{{"type":"text","text":"Fix the totals."}},{{"type":"text","text":{}}}]}})",
      quote(model), tool_list, quote(system), note(1));
  for (int done = 1; done < turn; ++done) {
    const std::string words = filler.prose(200);
    body += fmt::format(
        R"(,{{"role":"assistant","content":{0},"tool_calls":[{{"id":"call_{1}","type":"function","function":{{"name":"tool_0",)"
        R"("arguments":"{{\"path\":\"src/{1}.ts\"}}"}}}}]}},{{"role":"tool","tool_call_id":"call_{1}","content":{2}}},)"
        R"({{"role":"user","content":[{{"type":"text","text":{3}}}]}})",
        quote(words), done, quote(filler.code(filler.up_to(10'000))), note(done + 1));
  }
  return body + "]}";
}

}  // namespace sluice::bench
