#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/core/record.hpp"
#include "sluice/store/access.hpp"
#include "sluice/store/error.hpp"
#include "sluice/store/report.hpp"
#include "sluice/store/search.hpp"
#include "sluice/store/spend.hpp"

namespace sluice::store {

// A command's side of a data directory, whether or not a daemon runs on it. With none, opening it recovers
// what a crash left. Every method throws StoreError.
//
// With `postgres`, all that it reads and writes is the cluster's, and the directory need not exist. Where it
// does, a change to keys or grants is stored there too.
//
// If root opens another user's directory, the whole process acts as that user while this object lives.
class LedgerClient {
 public:
  // To `read` a directory that holds no ledger gives empty results, and creates nothing.
  // The `daemon` has its ledger open already, so it recovers nothing and stays the user it is. Its
  // books are those of that ledger's cluster, if there is one.
  enum class Intent : std::uint8_t { read, write, daemon };

  LedgerClient(const std::filesystem::path& data_dir, Calendar calendar, Intent intent,
               const std::string& postgres = {});
  LedgerClient(const LedgerClient&) = delete;
  LedgerClient& operator=(const LedgerClient&) = delete;
  ~LedgerClient();

  // As it was when this was opened.
  bool daemon_is_running() const;
  // What a command's user should hear of, such as a key that was renamed as it joined the cluster.
  const std::vector<std::string>& warnings() const;
  // Why the daemon's cluster lacks its latest rows, or it the cluster's keys.
  std::optional<std::string> cluster_error() const;

  // Returns the secret, which is stored nowhere. A revoked key's name may be used again.
  std::string create_key(const KeyTerms& terms, WallTime now);
  void revoke_key(std::string_view name, WallTime now);
  std::vector<IssuedKey> keys();  // revoked ones too, oldest first

  void grant(const Grant& grant);
  std::vector<TimedGrant> grants(Day since, Day until);  // oldest first
  Access access(Day today);
  std::vector<Spend> spend(Day today);
  // As that day began: what its month's earlier days had used.
  std::vector<Spend> spend_before(Day day);

  // Hands over the rows one at a time: by day if that is a key, then the most costly first.
  ReportSummary report(const ReportQuery& query, const std::function<void(const ReportRow&)>& visit);
  // The same report with its rows neither merged nor sorted, which is far faster for many keys.
  ReportSummary report_unmerged(const ReportQuery& query, const std::function<void(const ReportRow&)>& visit);

  SearchResult search(const Search& search);
  // The dearest of these days' flagged conversations.
  std::vector<FlaggedLoop> loops(Day since, Day until, std::size_t most);
  // In a daemon whose PostgreSQL is away, these two answer for its own node.
  RecentUsage usage_since(WallTime since);
  bool has_traffic();

  // The requests whose last attempt fell on these days, in the order they were recorded.
  void each_request(Day since, Day until, const std::function<void(const RequestRecord&)>& visit);
  // The same requests, in the order they arrived. The sort spills to a temporary file.
  void each_arrival(Day since, Day until, const std::function<void(const RequestRecord&)>& visit);
  // How many those are, from the daily totals.
  std::int64_t count_requests(Day since, Day until);
  // The first day whose rows retention has left alone, if it has removed any.
  std::optional<Day> detail_since();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sluice::store
