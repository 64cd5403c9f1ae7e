#include "sluice/core/system_certificates.hpp"

#include <openssl/x509.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <system_error>

namespace sluice {
namespace {

constexpr std::array distribution_bundles{
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, Alpine, NixOS
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, RHEL
    "/etc/pki/tls/certs/ca-bundle.crt",                   // older Fedora and RHEL
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/var/lib/ca-certificates/ca-bundle.pem",             // SUSE, without the link above
    "/etc/ssl/cert.pem",                                  // Alpine, Arch
    "/etc/ssl/certs/ca-bundle.crt",                       // NixOS
};
constexpr std::array distribution_folders{"/etc/ssl/certs", "/etc/pki/tls/certs"};

const char* certificate_variable(const char* name) {
  return std::getenv(name);  // NOLINT(concurrency-mt-unsafe): OpenSSL reads it likewise
}

bool is_usable_bundle(const std::filesystem::path& file) {
  std::error_code error;
  const auto size = std::filesystem::file_size(file, error);
  return !error && size > 0 && ::access(file.c_str(), R_OK) == 0;
}

bool has_hashed_certificates(const std::filesystem::path& folder) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".0" && is_usable_bundle(entry->path())) return true;
  }
  return false;
}

// `own` is OpenSSL's place, which comes first.
template <class Places, class Test>
std::string first_usable(const std::filesystem::path& root, const char* own, const Places& others,
                         Test is_usable) {
  const auto in_root = [&](const char* place) { return root / std::filesystem::path(place).relative_path(); };
  if (is_usable(in_root(own))) return in_root(own);
  for (const char* place : others) {
    if (is_usable(in_root(place))) return in_root(place);
  }
  return "";
}

}  // namespace

CertificateStore find_certificate_store(const std::filesystem::path& root) {
  std::string bundle =
      first_usable(root, X509_get_default_cert_file(), distribution_bundles, is_usable_bundle);
  if (!bundle.empty()) return {.bundle = std::move(bundle)};
  return {.folder =
              first_usable(root, X509_get_default_cert_dir(), distribution_folders, has_hashed_certificates)};
}

bool environment_names_certificates() {
  return certificate_variable("SSL_CERT_FILE") != nullptr || certificate_variable("SSL_CERT_DIR") != nullptr;
}

std::string missing_certificates_advice() {
  const char* const named_file = certificate_variable("SSL_CERT_FILE");
  if (named_file != nullptr && !is_usable_bundle(named_file))
    return "SSL_CERT_FILE names a file that is empty or cannot be read";
  if (environment_names_certificates()) return "";
  const CertificateStore store = find_certificate_store();
  if (!store.bundle.empty() || !store.folder.empty()) return "";
  return "this machine has no CA certificates: install the package ca-certificates, or set SSL_CERT_FILE";
}

}  // namespace sluice
