#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace sluice::net {

// Shared by all loops.
class TlsContext {
 public:
  // Trusts the system's roots, and those in `ca_file` if one is named. Throws if it cannot be read.
  static std::shared_ptr<const TlsContext> for_client(const std::string& ca_file);
  // Presents that chain. Throws if a file cannot be read, or the key is not the certificate's.
  static std::shared_ptr<const TlsContext> for_server(const std::string& cert_file,
                                                      const std::string& key_file);

  explicit TlsContext(ssl_ctx_st* context);

  ssl_ctx_st* get() const { return context_.get(); }
  // True if both client contexts loaded the same certificates and revocation lists, from whichever files.
  bool trusts_same_as(const TlsContext& other) const { return trust_digest_ == other.trust_digest_; }

 private:
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
  std::string trust_digest_;
};

}  // namespace sluice::net
