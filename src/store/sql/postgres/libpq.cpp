#include "libpq.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "sluice/store/error.hpp"

namespace sluice::store::postgres {

void* Libpq::open() {
  if (void* handle = dlopen("libpq.so.5", RTLD_NOW | RTLD_LOCAL)) return handle;
  throw StoreError(fmt::format(
      "cluster.postgres needs PostgreSQL's client library: {}. Install it: `apt-get install libpq5`.",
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
