#include <fmt/format.h>

#include "../shell.hpp"
#include "clients.hpp"

namespace sluice::cli::clients {
namespace {

void add_tool_routes(const Connection& to, Instructions& out) {
  if (!to.has_tools) return;
  out.step(fmt::format(
               "Run this for the tools, ready to put in a request. An MCP client finds them all at {} over "
               "Streamable HTTP:",
               to.mcp_url()),
           fmt::format("curl {}{}\n", shell_word(to.api_url() + "/mcp/tools?format=openai"), key_option(to)));
}

}  // namespace

void openai(const Connection& to, Instructions& out) {
  const std::string url = literal(to.api_url());
  const std::string model = literal(to.model().name);
  const std::string dummy = literal(key_to_type(to));
  out.step("In Python:",
           fmt::format(R"({}from openai import OpenAI

client = OpenAI(base_url={}, api_key={})
answer = client.chat.completions.create(model={}, messages=[{{"role": "user", "content": "Hello"}}])
print(answer.choices[0].message.content)
)",
                       to.needs_key ? "import os\n" : "", url,
                       to.needs_key ? fmt::format(R"(os.environ["{}"])", key_variable) : dummy, model));
  out.step("In JavaScript:",
           fmt::format(R"(import OpenAI from "openai";

const client = new OpenAI({{baseURL: {}, apiKey: {}}});
const answer = await client.chat.completions.create({{model: {}, messages: [{{role: "user", content: "Hello"}}]}});
console.log(answer.choices[0].message.content);
)",
                       url, to.needs_key ? fmt::format("process.env.{}", key_variable) : dummy, model));
  add_tool_routes(to, out);
}

void curl(const Connection& to, Instructions& out) {
  const std::string body = fmt::format(
      R"({{"model": {}, "messages": [{{"role": "user", "content": "Hello"}}]}})", literal(to.model().name));
  out.step("Run this:",
           fmt::format("curl {} \\\n  --header 'Content-Type: application/json'{} \\\n  --data {}\n",
                       shell_word(to.api_url() + "/chat/completions"), key_option(to), shell_word(body)));
  add_tool_routes(to, out);
}

}  // namespace sluice::cli::clients
