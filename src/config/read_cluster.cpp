#include "readers.hpp"
#include "sluice/config/cluster.hpp"

namespace sluice::config {

void read_cluster(const Node& node, Config& config) {
  Section section(node);
  ClusterSettings cluster{.redis = section["redis"].text().value_or(""),
                          .postgres = section["postgres"].text().value_or("")};
  if (!cluster.redis.empty() || !cluster.postgres.empty())
    config.cluster = std::make_shared<const ClusterSettings>(std::move(cluster));
}

}  // namespace sluice::config
