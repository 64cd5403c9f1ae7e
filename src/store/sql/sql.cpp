#include "sql.hpp"

namespace sluice::store {

void Statement::put(const std::optional<Rates>& rates) {
  if (rates) {
    visit_rates(*rates, [this](const auto&... rate) { bind(rate...); });
  } else {
    for (int i = 0; i < rate_count; ++i) cursor_->bind_null(parameter_++);
  }
}

bool Statement::skip_null() {
  const bool null = cursor_->is_null(column_);
  if (null) ++column_;
  return null;
}

void Statement::get(std::optional<Rates>& rates) {
  if (skip_null()) {
    rates.reset();
    column_ += rate_count - 1;
  } else {
    visit_rates(rates.emplace(), reader());
  }
}

Transaction::Transaction(Database& database, Kind kind) : driver_(*database.driver_) {
  if (kind == Kind::write) {
    driver_.begin_writing();
  } else {
    driver_.begin_reading();
  }
}

}  // namespace sluice::store
