#include "sluice/net/tls.hpp"

#include <openssl/ssl.h>

#include <stdexcept>

namespace sluice::net {

TlsContext::TlsContext(ssl_ctx_st* context) : context_(context, SSL_CTX_free) {
  if (context == nullptr) throw std::runtime_error("OpenSSL could not be set up");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // HTTP's framing and each dialect's end marker tell a cut answer from a whole one.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);
}

std::shared_ptr<const TlsContext> TlsContext::for_client(const std::string& ca_file) {
  auto context = std::make_shared<TlsContext>(SSL_CTX_new(TLS_client_method()));
  SSL_CTX_set_verify(context->get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_default_verify_paths(context->get());
  if (!ca_file.empty() && SSL_CTX_load_verify_file(context->get(), ca_file.c_str()) != 1) {
    throw std::runtime_error("cannot load certificates from " + ca_file + "; ca_file must be in PEM form");
  }
  return context;
}

}  // namespace sluice::net
