#include "system_roots.hpp"

#include <openssl/x509.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "libpq.hpp"
#include "sluice/core/system_certificates.hpp"

namespace sluice::store::postgres {
namespace {

std::string process_variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): libpq reads them likewise
  return value == nullptr ? "" : value;
}

// From the URL, or else from the keyword's variable.
std::string option_value(const PQconninfoOption* options, std::string_view keyword) {
  for (const auto* option = options; option != nullptr && option->keyword != nullptr; ++option) {
    if (option->keyword == keyword)
      return option->val != nullptr ? option->val : process_variable(option->envvar);
  }
  return "";
}

bool has_users_own_roots() {
  std::string home = process_variable("HOME");
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> storage{};
  if (home.empty()) getpwuid_r(geteuid(), &entry, storage.data(), storage.size(), &found);
  if (found != nullptr) home = entry.pw_dir;
  return ::access((home + "/.postgresql/root.crt").c_str(), F_OK) == 0;
}

}  // namespace

// With a weaker mode, anyone who can get a certificate from a public authority could pass for the server.
std::string system_roots_for(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      libpq().parse_url(url.c_str(), nullptr), libpq().free_options);
  const auto value = [&](std::string_view keyword) { return option_value(options.get(), keyword); };
  if (value("sslmode") != "verify-full" || !value("sslrootcert").empty() || !value("service").empty() ||
      has_users_own_roots()) {
    return "";
  }
  if (std::string named = process_variable(X509_get_default_cert_file_env()); !named.empty()) return named;
  return find_certificate_store().bundle;
}

}  // namespace sluice::store::postgres
