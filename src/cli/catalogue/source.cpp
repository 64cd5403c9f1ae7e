#include "source.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <system_error>

#include "../daemon/process.hpp"
#include "../run_alone.hpp"
#include "sluice/core/text.hpp"
#include "sluice/net/fetch.hpp"

namespace sluice::cli {
namespace {

using config::ListError;
using Text = Result<std::string, ListError>;

constexpr std::size_t largest_source = std::size_t{64} << 20;
constexpr Duration download_timeout = 120s;
constexpr int most_redirects = 5;

Text read_file(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) return ListError{std::generic_category().message(errno)};
  std::string text;
  std::array<char, 65536> block{};
  while (text.size() <= largest_source) {
    const int size = gzread(file.get(), block.data(), block.size());
    if (size == 0) return text;
    if (size < 0) return ListError{errno == EISDIR ? "it is a folder" : "it cannot be read to its end"};
    text.append(block.data(), static_cast<std::size_t>(size));
  }
  return ListError{"it is larger than 64 MiB"};
}

net::Task<Text> download(config::BaseUrl url, const config::Proxies& proxies, net::Client& client,
                         net::Waiter& waiter) {
  net::FetchRequest request{
      .url = std::move(url), .largest_response = largest_source, .deadline = Clock::now() + download_timeout};
  request.headers.add("Accept", "application/json");
  request.headers.add("Accept-Encoding", "gzip");
  request.headers.add("User-Agent", "sluice");
  for (int redirects = 0; redirects <= most_redirects; ++redirects) {
    request.proxy = proxies.for_url(request.url);
    auto response = co_await net::fetch(client, waiter, request);
    if (!response) co_return ListError{response.error().reason};
    if (response->status == 200) co_return std::move(response->body);
    const bool is_redirect = response->status / 100 == 3 && response->headers.has("location");
    auto next = is_redirect ? request.url.resolve(response->headers.get("location")) : std::nullopt;
    if (!next) co_return ListError{fmt::format("it answered HTTP {}", response->status)};
    if (request.url.tls && !next->tls) co_return ListError{"it redirects from https to plain http"};
    request.url = std::move(*next);
  }
  co_return ListError{"it redirects too often"};
}

}  // namespace

Text read_source(const std::string& source, const config::Proxies& proxies) {
  if (!contains(source, "://")) return read_file(source);
  const auto url = config::parse_url(source);
  if (!url) return ListError{url.error()};
  prepare_process();
  return run_alone<Text>(
      [&](net::Client& client, net::Waiter& waiter) { return download(*url, proxies, client, waiter); });
}

}  // namespace sluice::cli
