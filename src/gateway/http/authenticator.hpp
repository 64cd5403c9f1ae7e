#pragma once

#include <mutex>

#include "gateway/snapshot.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/core/recent_map.hpp"
#include "sluice/net/message.hpp"
#include "sluice/oidc/issuers.hpp"

namespace sluice::gateway {

// Finds who a request is from, by the key or the token in Authorization or `key_header`. Any loop may use it.
class Authenticator {
 public:
  explicit Authenticator(oidc::Issuers& issuers) : issuers_(issuers) {}

  // The issuer of the request's token, if that is signed by a key that has not been read yet.
  std::optional<std::string> issuer_to_refresh(const Snapshot& snapshot,
                                               const net::MessageHead& request) const;
  net::Task<> refresh(const std::string& issuer, net::Waiter& waiter) {
    return issuers_.refresh(issuer, waiter);
  }

  // `key_header` is read in place of the dialects' own headers for a key.
  Result<Principal> recognise(const Snapshot& snapshot, const net::MessageHead& request,
                              std::string_view key_header = {});
  // The same, if it has that scope.
  Result<Principal> authenticate(const Snapshot& snapshot, const net::MessageHead& request,
                                 config::KeyScope scope, std::string_view key_header = {});

  // For a request that was authenticated earlier, and that Sluice sends again. Nobody has tried a key, so
  // nothing is logged.
  std::optional<Principal> check_again(const Snapshot& snapshot, const net::MessageHead& request);

 private:
  struct Refusal {
    Failure failure;
    std::string key;  // the name of one that no longer works, or empty
    std::string cause;
  };
  using Lookup = Result<Principal, Refusal>;

  struct Attempts {
    TimePoint quiet_until;
    std::int64_t unlogged = 0;
  };

  Lookup find(const Snapshot& snapshot, const net::MessageHead& request, std::string_view key_header);
  // Nothing if it is neither a key that Sluice has issued or been given, nor a token.
  std::optional<Lookup> look_up(const Snapshot& snapshot, const Headers& headers, std::string_view presented);
  static Refusal refuse_key(const std::string& name, std::string_view cause, std::string_view fix);
  // At most once a minute for each key.
  void log_attempt(const std::string& name, std::string_view cause);

  oidc::Issuers& issuers_;
  std::mutex mutex_;
  RecentMap<std::string, Attempts> attempts_{10'000};
};

std::optional<Failure> check_scope(const Principal& principal, config::KeyScope scope);

}  // namespace sluice::gateway
