#include "support/mcp_test.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sluice::test {
namespace {

bool becomes_readable(int descriptor, Duration limit) {
  pollfd wanted{.fd = descriptor, .events = POLLIN};
  return ::poll(&wanted, 1, static_cast<int>(to_milliseconds(limit))) == 1;
}

int open_named_pipe(const std::filesystem::path& file) {
  ::mkfifo(file.c_str(), 0600);
  const int descriptor = ::open(file.c_str(), O_RDWR | O_CLOEXEC);
  // Room for all that a test's children write while it is not looking.
  ::fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
  return descriptor;
}

}  // namespace

Diary::Diary(const std::filesystem::path& file) : descriptor_(open_named_pipe(file)) {}

Diary::~Diary() {
  ::close(descriptor_);
}

bool Diary::read_more(Duration limit) {
  std::array<char, 65536> block;
  const ssize_t size =
      becomes_readable(descriptor_, limit) ? ::read(descriptor_, block.data(), block.size()) : 0;
  if (size > 0) text_.append(block.data(), static_cast<std::size_t>(size));
  return size > 0;
}

testing::AssertionResult Diary::says(std::string_view text, std::size_t times) {
  while (count(text) < times) {
    if (!read_more(patience)) return testing::AssertionFailure() << "no \"" << text << "\" in:\n" << text_;
  }
  return testing::AssertionSuccess();
}

std::size_t Diary::count(std::string_view text) {
  while (read_more(0s)) continue;
  return occurrences(text_, text);
}

pid_t Diary::process(std::string_view word) {
  if (const auto said = says(word); !said) throw std::runtime_error(said.message());
  return std::stoi(text_.substr(text_.rfind(word) + word.size()));
}

testing::AssertionResult ends(pid_t process) {
  const auto descriptor = static_cast<int>(::syscall(SYS_pidfd_open, process, 0));
  if (descriptor < 0) return testing::AssertionResult(errno == ESRCH);
  const bool has_ended = becomes_readable(descriptor, patience);
  ::close(descriptor);
  return testing::AssertionResult(has_ended) << "process " << process;
}

std::string McpTest::child(std::string_view more, std::string_view manner) {
  return fmt::format(R"({{command: "{}/tests/support/mcp_server.sh", args: [diary, {}], {}}})",
                     SLUICE_SOURCE_DIR, manner, more);
}

Extra McpTest::with_servers(std::string_view entries, std::string_view top) {
  return {.top = fmt::format("mcp_servers: {{{}}}\n{}", entries, top)};
}

void McpTest::start_child(std::string_view more, std::string_view top) {
  start(with_servers("s: " + child(more), top));
}

std::string McpTest::call_of(std::string_view tool, std::string_view arguments) {
  const auto separator = tool.find("__");
  return fmt::format(R"({{"mcp_server":"{}","tool":"{}","arguments":{}}})", tool.substr(0, separator),
                     tool.substr(separator + 2), arguments);
}

Message McpTest::invoke(std::string_view tool, std::string_view arguments, const HeaderLines& headers) {
  return post(call_of(tool, arguments), headers, invoke_path);
}

std::unique_ptr<Client> McpTest::begin(std::string_view tool, const HeaderLines& headers) {
  return open(call_of(tool), headers, invoke_path);
}

std::string McpTest::text_of(const Message& envelope) {
  EXPECT_EQ(envelope.status, 200) << envelope.body;
  return envelope.json()["content"].first()["text"].text();
}

Strings McpTest::listed(const HeaderLines& headers) {
  const Parsed list = get("/v1/mcp/tools?format=mcp", headers).json();
  Strings names;
  for (const wire::Json tool : list["tools"]) names.push_back(tool["name"].text());
  return names;
}

}  // namespace sluice::test
