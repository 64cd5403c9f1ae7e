#pragma once

#include "../sql/sql.hpp"
#include "sluice/store/search.hpp"

namespace sluice::store {

SearchResult search_requests(Database& database, const Search& search);
std::vector<FlaggedLoop> read_loops(Database& database, Day since, Day until, std::size_t most,
                                    const std::optional<std::string>& user, Arrivals arrivals);
RecentUsage read_recent_use(Database& database, WallTime since);
bool has_any_totals(Database& database);

}  // namespace sluice::store
