#include "sluice/net/tls.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "client/tls_client.hpp"
#include "sluice/core/system_certificates.hpp"

namespace sluice::net {
namespace {

std::string take_error() {
  const unsigned long error = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason == nullptr ? "it is not valid" : reason;
}

// OpenSSL would otherwise ask at the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) {
  return -1;
}

using Sha256 = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

Sha256 digest_of_entry(const X509_OBJECT* entry) {
  Sha256 digest{};
  const int result =
      X509_OBJECT_get_type(entry) == X509_LU_CRL
          ? X509_CRL_digest(X509_OBJECT_get0_X509_CRL(entry), EVP_sha256(), digest.data(), nullptr)
          : X509_digest(X509_OBJECT_get0_X509(entry), EVP_sha256(), digest.data(), nullptr);
  if (result != 1) throw std::runtime_error("OpenSSL could not hash a trusted certificate");
  return digest;
}

// It does not depend on the order in which the entries were loaded.
std::string digest_of_trust(const SSL_CTX* context) {
  const auto* entries = X509_STORE_get0_objects(SSL_CTX_get_cert_store(context));
  std::vector<Sha256> digests(static_cast<std::size_t>(sk_X509_OBJECT_num(entries)));
  int index = 0;
  for (Sha256& digest : digests) digest = digest_of_entry(sk_X509_OBJECT_value(entries, index++));
  std::ranges::sort(digests);
  Sha256 all{};
  if (EVP_Digest(digests.data(), digests.size() * sizeof(Sha256), all.data(), nullptr, EVP_sha256(),
                 nullptr) != 1)
    throw std::runtime_error("OpenSSL could not hash the trusted certificates");
  return {all.begin(), all.end()};
}

std::string digest_of_own_chain(SSL_CTX* context) {
  std::string digests;
  const auto add = [&](const X509* certificate) {
    Sha256 digest{};
    if (X509_digest(certificate, EVP_sha256(), digest.data(), nullptr) != 1)
      throw std::runtime_error("OpenSSL could not hash the client certificate");
    digests.append(digest.begin(), digest.end());
  };
  add(SSL_CTX_get0_certificate(context));
  STACK_OF(X509)* chain = nullptr;
  SSL_CTX_get0_chain_certs(context, static_cast<void*>(&chain));
  for (int index = 0; index < sk_X509_num(chain); ++index) add(sk_X509_value(chain, index));
  return digests;
}

void trust_system(SSL_CTX* context) {
  SSL_CTX_set_default_verify_paths(context);
  if (environment_names_certificates()) return;
  const auto [bundle, folder] = find_certificate_store();
  if (!bundle.empty() && bundle != X509_get_default_cert_file())
    SSL_CTX_load_verify_file(context, bundle.c_str());
  if (!folder.empty() && folder != X509_get_default_cert_dir())
    SSL_CTX_load_verify_dir(context, folder.c_str());
  // As with OpenSSL's own store, a damaged one only leaves its authorities untrusted.
  ERR_clear_error();
}

// `prefix` begins the names of the two settings.
void use_certificate(SSL_CTX* context, std::string_view prefix, const std::string& cert_file,
                     const std::string& key_file) {
  SSL_CTX_set_default_passwd_cb(context, no_passphrase);
  if (SSL_CTX_use_certificate_chain_file(context, cert_file.c_str()) != 1) {
    throw std::runtime_error(
        fmt::format("{}cert_file: cannot use {} ({}); give the certificate and its chain in PEM form", prefix,
                    cert_file, take_error()));
  }
  if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    throw std::runtime_error(fmt::format(
        "{}key_file: cannot use {} ({}); give the certificate's own key in PEM form, with no passphrase",
        prefix, key_file, take_error()));
  }
}

}  // namespace

TlsContext::TlsContext(ssl_ctx_st* context) : context_(context, SSL_CTX_free) {
  if (context == nullptr)
    throw std::runtime_error("OpenSSL could not be set up; check its config, which OPENSSL_CONF may name");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // A missing close_notify is no error: HTTP's framing and each dialect's end marker reveal a truncated
  // answer.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);
}

std::shared_ptr<const TlsContext> TlsContext::for_client(const config::TlsFiles& files) {
  auto context = std::make_shared<TlsContext>(SSL_CTX_new(TLS_client_method()));
  SSL_CTX* const own = context->get();
  SSL_CTX_set_verify(own, SSL_VERIFY_PEER, nullptr);
  trust_system(own);
  if (!files.ca_file.empty()) {
    if (SSL_CTX_load_verify_file(own, files.ca_file.c_str()) != 1) {
      throw std::runtime_error(
          fmt::format("ca_file: cannot load certificates from {} ({}); give them in PEM form", files.ca_file,
                      take_error()));
    }
    // The file may hold an intermediate authority without its root.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(own), X509_V_FLAG_PARTIAL_CHAIN);
  }
  context->digest_ = digest_of_trust(own);
  if (!files.client_cert_file.empty()) {
    use_certificate(own, "client_", files.client_cert_file, files.client_key_file);
    SSL_CTX_set_post_handshake_auth(own, 1);
    context->digest_ += digest_of_own_chain(own);
  }
  context->sessions_ = std::make_shared<TlsSessionCache>();
  TlsClient::collect_sessions(own);
  return context;
}

std::shared_ptr<const TlsContext> TlsContext::for_server(const std::string& cert_file,
                                                         const std::string& key_file) {
  auto context = std::make_shared<TlsContext>(SSL_CTX_new(TLS_server_method()));
  // Sessions resume by tickets, which the clients keep.
  SSL_CTX_set_session_cache_mode(context->get(), SSL_SESS_CACHE_OFF);
  use_certificate(context->get(), "tls.", cert_file, key_file);
  return context;
}

}  // namespace sluice::net
