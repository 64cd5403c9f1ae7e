#include "libpq.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <openssl/crypto.h>

#include "sluice/store/error.hpp"

namespace sluice::store::postgres {
namespace {

// A detached thread may still be logging in when the process exits, so OpenSSL must not free its locks then.
// In the release archive, libpq's OpenSSL is not the one that Sluice has already told so.
void keep_openssl_at_exit(void* library) {
  if (void* address = dlsym(library, "OPENSSL_init_crypto"))
    reinterpret_cast<decltype(&OPENSSL_init_crypto)>(address)(OPENSSL_INIT_NO_ATEXIT, nullptr);
}

}  // namespace

void* Libpq::open() {
  if (void* handle = dlopen("libpq.so.5", RTLD_NOW | RTLD_LOCAL)) {
    keep_openssl_at_exit(handle);
    return handle;
  }
  throw StoreError(fmt::format(
      "cluster.postgres needs PostgreSQL's client library: {}. Install it: `apt-get install libpq5`, "
      "or `dnf install libpq`.",
      dlerror()));  // NOLINT(concurrency-mt-unsafe): glibc keeps one message for each thread
}

Libpq::Symbol Libpq::find(const char* name) const {
  if (void* address = dlsym(handle_, name)) return {address};
  throw StoreError(fmt::format("this machine's libpq has no {}. Install version 14 or later.", name));
}

const Libpq& libpq() {
  static const Libpq loaded;
  return loaded;
}

}  // namespace sluice::store::postgres
