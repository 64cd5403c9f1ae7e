#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "sluice/core/system_certificates.hpp"
#include "sluice/core/zone_database.hpp"
#include "support/basics.hpp"

namespace sluice {
namespace {

std::filesystem::path put_file(const test::TempFolder& root, const char* name, const char* content = "x") {
  std::filesystem::path file = root.path() / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file) << content;
  return file;
}

TEST(SystemCertificates, AreFoundWhereEachDistributionKeepsThem) {
  for (const char* bundle : {"etc/ssl/certs/ca-certificates.crt", "etc/pki/tls/certs/ca-bundle.crt",
                             "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "etc/ssl/ca-bundle.pem",
                             "etc/ssl/cert.pem", "etc/ssl/certs/ca-bundle.crt"}) {
    const test::TempFolder root;
    const auto file = put_file(root, bundle);
    EXPECT_EQ(find_certificate_store(root.path()).bundle, file.string());
  }
}

TEST(SystemCertificates, AnEmptyBundleOrABrokenLinkIsPassedOver) {
  const test::TempFolder root;
  put_file(root, "etc/ssl/certs/ca-certificates.crt", "");
  std::filesystem::create_symlink("nowhere", root.path() / "etc/ssl/ca-bundle.pem");
  EXPECT_EQ(find_certificate_store(root.path()).bundle, "");
  const auto file = put_file(root, "etc/ssl/cert.pem");
  EXPECT_EQ(find_certificate_store(root.path()).bundle, file.string());
}

TEST(SystemCertificates, AFolderCountsOnlyWithHashedNames) {
  const test::TempFolder root;
  put_file(root, "etc/pki/tls/certs/Makefile");
  EXPECT_EQ(find_certificate_store(root.path()).folder, "");
  const auto file = put_file(root, "etc/pki/tls/certs/1a2b3c4d.0");
  EXPECT_EQ(find_certificate_store(root.path()).folder, file.parent_path().string());
}

TEST(ZoneDatabase, IsTheFirstFolderThatHoldsSomething) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs
  if (std::getenv("TZDIR") != nullptr) GTEST_SKIP() << "TZDIR is set, and it wins over the search.";
  const test::TempFolder root;
  std::filesystem::create_directories(root.path() / "usr/share/zoneinfo");
  EXPECT_FALSE(find_zone_database(root.path()));
  put_file(root, "etc/zoneinfo/Asia/Tokyo");
  EXPECT_EQ(find_zone_database(root.path()), root.path() / "etc/zoneinfo");
  put_file(root, "usr/share/zoneinfo/Asia/Tokyo");
  EXPECT_EQ(find_zone_database(root.path()), root.path() / "usr/share/zoneinfo");
}

}  // namespace
}  // namespace sluice
