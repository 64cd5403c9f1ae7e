#pragma once

#include "support/http.hpp"

namespace sluice::test {

// A self-signed certificate, which is its own authority, with its key.
class Certificate {
 public:
  explicit Certificate(const char* name, long expires_in = 3600);

  std::string file() const { return folder_.path() / "cert.pem"; }
  std::string key_file() const { return folder_.path() / "key.pem"; }
  // For a server that presents it.
  ssl_ctx_st* context() const { return context_.get(); }

 private:
  TempFolder folder_;
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

}  // namespace sluice::test
