#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/core/record.hpp"
#include "sluice/store/access.hpp"
#include "sluice/store/audit.hpp"
#include "sluice/store/conversations.hpp"
#include "sluice/store/error.hpp"
#include "sluice/store/report.hpp"
#include "sluice/store/search.hpp"
#include "sluice/store/spend.hpp"

namespace sluice::store {

// A command's access to a data directory, whether or not a daemon runs on it. If none does, opening it
// recovers what a crash left. Every method throws StoreError.
//
// With `postgres`, it reads and writes the cluster's tables, and the directory need not exist. If it does
// exist, changes to keys and grants are stored there too.
//
// If root opens another user's directory, the whole process acts as that user while this object lives.
class LedgerClient {
 public:
  // With `read`, a directory that holds no ledger gives empty results, and nothing is created. With `daemon`,
  // this process already has the ledger open, so nothing is recovered and the user does not change; if that
  // ledger is in a cluster, the cluster's tables are used.
  enum class Intent : std::uint8_t { read, write, daemon };

  LedgerClient(const std::filesystem::path& data_dir, Calendar calendar, Intent intent,
               const std::string& postgres = {});
  LedgerClient(const LedgerClient&) = delete;
  LedgerClient& operator=(const LedgerClient&) = delete;
  ~LedgerClient();

  // Checked once, when this object was constructed.
  bool daemon_is_running() const;
  // Warnings for a command's user, such as that a key was renamed when it joined the cluster.
  const std::vector<std::string>& warnings() const;
  // Why the daemon cannot ship its rows to the cluster, or read the cluster's keys.
  std::optional<std::string> cluster_error() const;

  // Each change is stored together with its entry in the audit log, or throws Refusal.
  //
  // These two return the secret, which is stored nowhere. A revoked or expired key's name may be used again.
  std::string create_key(const KeyTerms& terms, const Author& author);
  std::string rotate_key(std::string_view name, Duration grace, const Author& author);
  void revoke_key(std::string_view name, const Author& author);
  // Revokes the user's keys, whose names it returns, ends their sessions and bars them.
  std::vector<std::string> revoke_user(const std::string& user, const Author& author);
  void allow_user(const std::string& user, const Author& author);
  Person sign_in(const SignIn& account);
  void sign_out(const std::string& user, WallTime now);
  void grant(const Grant& grant, const Author& author);
  // For a change that is stored elsewhere.
  void add_to_audit(const AuditEntry& entry);

  std::vector<IssuedKey> keys();  // revoked ones too, oldest first
  // When a model or a tool was last asked for, by the key's name.
  std::map<std::string, WallTime> key_uses();
  std::vector<TimedGrant> grants(Day since, Day until);  // oldest first
  Access access(Day today);
  // The last `most` entries from `since` on, oldest first.
  void each_audit_entry(WallTime since, std::size_t most,
                        const std::function<void(const AuditEntry&)>& visit);

  std::vector<Spend> spend(Day today, History history = History::week_and_month);
  // The spend at the start of that day, which is that of the earlier days of its periods.
  std::vector<Spend> spend_before(Day day, History history = History::week_and_month);

  // Visits the rows one at a time, sorted by day if that is a key, and then the most costly first.
  ReportSummary report(const ReportQuery& query, const std::function<void(const ReportRow&)>& visit);
  // The same report with its rows neither merged nor sorted, which is far faster for many keys.
  ReportSummary report_unmerged(const ReportQuery& query, const std::function<void(const ReportRow&)>& visit);

  SearchResult search(const Search& search);
  // The most costly of these days' flagged conversations, of one user or of all.
  std::vector<FlaggedLoop> loops(Day since, Day until, std::size_t most,
                                 const std::optional<std::string>& user = std::nullopt,
                                 Arrivals arrivals = {});
  // The one that ended last comes first.
  void each_conversation(const ConversationQuery& query,
                         const std::function<void(const Conversation&)>& visit);
  ConversationRequests requests_of(const Conversation& conversation, const RequestWindow& window);
  // Whether a daemon has yet to sort some requests from before an upgrade into conversations.
  bool has_ungrouped_requests();
  // In a daemon that cannot reach PostgreSQL, these two answer from its own node's ledger.
  RecentUsage usage_since(WallTime since);
  bool has_traffic();

  // The requests whose last attempt fell on these days, in the order they were recorded.
  void each_request(Day since, Day until, const std::function<void(const RequestRecord&)>& visit);
  // The same requests, in the order they arrived. The sort spills to a temporary file.
  void each_arrival(Day since, Day until, const std::function<void(const RequestRecord&)>& visit);
  // The number of those requests, from the daily totals.
  std::int64_t count_requests(Day since, Day until);
  // The first day that still has all of its rows, if retention has removed any.
  std::optional<Day> detail_since();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sluice::store
