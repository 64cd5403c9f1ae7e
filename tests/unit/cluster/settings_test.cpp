#include <algorithm>

#include "../config/loaded.hpp"
#include "sluice/config/cluster.hpp"

namespace sluice::test {
namespace {

config::RedisSettings redis_of(const std::string& value) {
  return loaded(two_models + "cluster: {redis: " + value + '}').cluster->redis.value();
}

std::string mistakes_in(const std::string& value) {
  const auto config =
      config::load_text(two_models + "cluster: {redis: " + value + '}', "none/sluice.yaml", {});
  return config ? "" : join(config.error(), "\n");
}

TEST(ClusterSettings, AUrlIsEnough) {
  EXPECT_EQ(redis_of("'redis://cache'"), (config::RedisSettings{.server = {{"cache", 6379}}}));
  EXPECT_EQ(redis_of("'rediss://ann:p%40ss@[::1]:7000/2'").server,
            (config::RedisServer{{"::1", 7000}, true, "ann", "p@ss", 2}));
  EXPECT_EQ(loaded(two_models).cluster, nullptr);
}

TEST(ClusterSettings, TheLongFormSetsTheRest) {
  EXPECT_EQ(
      redis_of("{url: 'redis://c/', prefix: eu, timeout: 1s, lease: 30s, nodes: 3, on_failure: refuse}"),
      (config::RedisSettings{{{"c", 6379}}, "eu", 1s, 30s, 3, config::RedisSettings::OnFailure::refuse}));
}

TEST(ClusterSettings, AMistakeNamesTheFixAndNeverThePassword) {
  const std::map<std::string, std::string> fixes{
      {"'http://:hunter2@cache'", "redis://HOST:PORT"},
      {"'redis://:hunter2#@cache'", "percent-encoded"},
      {"'redis://hunter2@cache'", "needs a colon"},
      {"'redis://:hunter2@cache:70000'", "from 1 to 65535"},
      {"'redis://:hunter2@cache/first'", "database's number"},
      {"'redis://:hunter2@cache?timeout=1'", "takes no options"},
      {"{url: 'redis://:hunter2@cache', ca_file: ca.pem}", "rediss://"},
      {"{url: 'rediss://:hunter2@cache', ca_file: ca.pem}", "cannot read PEM"},
      {"{url: 'redis://:hunter2@cache', timout: 1s}", "timeout"},
      {"{nodes: 2}", "url"},
      {"'${REDIS_URL}'", "REDIS_URL"}};
  for (const auto& [value, fix] : fixes) {
    EXPECT_TRUE(has(mistakes_in(value), fix)) << value;
    EXPECT_FALSE(has(mistakes_in(value), "hunter2"));
  }
}

TEST(ClusterSettings, PasswordsAreSecrets) {
  const auto secrets_of = [](const std::string& cluster) {
    return loaded(two_models + "cluster: " + cluster).secrets;
  };
  using Secrets = std::vector<std::string>;
  EXPECT_EQ(secrets_of("{redis: 'redis://:one@c', postgres: 'postgresql://u:two@a:5432,b:5432/db'}"),
            (Secrets{"two", "one"}));
  EXPECT_EQ(secrets_of("{postgres: 'postgresql://db/x?password=three&sslmode=require'}"), Secrets{"three"});
  EXPECT_EQ(secrets_of("{redis: 'redis://c:1', postgres: 'postgresql://u@db:5432/x'}"), Secrets{});
}

TEST(ClusterSettings, ACommandThatNeedsNoSecretsLoadsWithoutThem) {
  const auto config = config::load_text(two_models + "cluster: {redis: '${R}', postgres: '${P}'}",
                                        "none/sluice.yaml", {.needs_secrets = false});
  ASSERT_TRUE(config);
  EXPECT_TRUE(config->cluster->redis.has_value());
  EXPECT_TRUE(has(join(config->warnings), "only this node is seen"));
}

}  // namespace
}  // namespace sluice::test
