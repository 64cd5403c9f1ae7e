#pragma once

#include <filesystem>
#include <string>

namespace sluice {

// Where a distribution keeps the authorities that it trusts. At most one of the two is set.
struct CertificateStore {
  std::string bundle;  // a file of them
  std::string folder;  // a file for each, named by its hash
};

// Looks in OpenSSL's own place, and then in each distribution's, since the program may have been built on
// another. `root` is the top of the file system.
CertificateStore find_certificate_store(const std::filesystem::path& root = "/");

// True if SSL_CERT_FILE or SSL_CERT_DIR is set. OpenSSL then decides what is trusted, and nothing is added.
bool environment_names_certificates();

// The cause and its fix, if no authority can be loaded. Otherwise it is empty.
std::string missing_certificates_advice();

}  // namespace sluice
