#include "sluice/store/node_id.hpp"

#include "../data_dir.hpp"
#include "schema.hpp"
#include "sluice/core/random.hpp"

namespace sluice::store {

// It is kept in the database, so that a ledger which starts again from nothing gets a new one.
std::string node_id(const std::filesystem::path& data_dir) {
  Database database = open_database(DataDir(data_dir).database());
  Transaction transaction(database, Transaction::Kind::write);
  Statement(database, "INSERT INTO node SELECT ? WHERE NOT EXISTS (SELECT 1 FROM node)")
      .run(random_id("node_"));
  auto id = value_of<std::string>(database, "SELECT id FROM node");
  transaction.commit();
  return id;
}

}  // namespace sluice::store
