#include "sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "sluice/store/error.hpp"

namespace sluice::store {
namespace {

constexpr int busy_timeout_ms = 5000;

void configure_library() {
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);  // it takes a global lock for every allocation
  // A large sort would otherwise map its whole spill file into memory.
  sqlite3_config(SQLITE_CONFIG_MMAP_SIZE, sqlite3_int64{0}, sqlite3_int64{0});
}

std::string_view fix_for(int status) {
  switch (status) {
    case SQLITE_FULL: return "Free some space there, and in the directory for temporary files";
    case SQLITE_IOERR: return "Check the disk and its free space";
    case SQLITE_BUSY: return "Close the other program that is writing to it";
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
    case SQLITE_READONLY: return "Make it and its directory writable by this user";
    default: return "Restore it from a backup, or move it away to start an empty ledger";
  }
}

void call_function(sqlite3_context* context, int count, sqlite3_value** values) {
  std::array<std::int64_t, Database::most_arguments> arguments{};
  const std::size_t used = std::min(static_cast<std::size_t>(count), arguments.size());
  std::transform(values, values + used, arguments.begin(), sqlite3_value_int64);
  const auto& function = *static_cast<Database::Function*>(sqlite3_user_data(context));
  sqlite3_result_int64(context, function(std::span(arguments).first(used)));
}

void delete_function(void* function) {
  delete static_cast<Database::Function*>(function);
}

// SQLite takes a null pointer for NULL, even with a length of zero.
const char* never_null(std::string_view bytes) {
  return bytes.empty() ? "" : bytes.data();
}

}  // namespace

void Database::Close::operator()(sqlite3* handle) const {
  sqlite3_close_v2(handle);
}

Database::Database(std::string path) : path_(std::move(path)) {
  static std::once_flag configured;
  std::call_once(configured, configure_library);
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(path_.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, {});
  handle_.reset(handle);
  check(status);
  sqlite3_busy_timeout(handle, busy_timeout_ms);
}

void Database::execute(const char* script) {
  check(sqlite3_exec(handle_.get(), script, nullptr, nullptr, nullptr));
}

void Database::define(const char* name, Function function) {
  check(sqlite3_create_function_v2(handle_.get(), name, -1, SQLITE_UTF8, new Function(std::move(function)),
                                   call_function, nullptr, nullptr, delete_function));
}

std::int64_t Database::last_row() const {
  return sqlite3_last_insert_rowid(handle_.get());
}

std::int64_t Database::rows_changed() const {
  return sqlite3_changes(handle_.get());
}

void Database::check(int status) const {
  if (status == SQLITE_OK) return;
  throw StoreError(
      fmt::format("cannot use {}: {}. {}.", path_, sqlite3_errmsg(handle_.get()), fix_for(status)));
}

void Statement::Finalize::operator()(sqlite3_stmt* handle) const {
  sqlite3_finalize(handle);
}

Statement::Statement(Database& database, std::string_view sql) : database_(database) {
  sqlite3_stmt* handle = nullptr;
  database.check(
      sqlite3_prepare_v2(database.handle_.get(), sql.data(), static_cast<int>(sql.size()), &handle, nullptr));
  handle_.reset(handle);
}

bool Statement::next() {
  parameter_ = 0;
  column_ = 0;
  if (sqlite3_step(handle_.get()) == SQLITE_ROW) return true;
  database_.check(sqlite3_reset(handle_.get()));
  return false;
}

void Statement::put_integer(std::int64_t value) {
  database_.check(sqlite3_bind_int64(handle_.get(), ++parameter_, value));
}

void Statement::put_null() {
  database_.check(sqlite3_bind_null(handle_.get(), ++parameter_));
}

void Statement::put(std::string_view text) {
  database_.check(sqlite3_bind_text64(handle_.get(), ++parameter_, never_null(text), text.size(),
                                      SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::put(Blob blob) {
  database_.check(sqlite3_bind_blob64(handle_.get(), ++parameter_, never_null(blob.bytes), blob.bytes.size(),
                                      SQLITE_STATIC));
}

void Statement::put(const std::optional<Rates>& rates) {
  if (rates) {
    visit_rates(*rates, [this](const auto&... rate) { bind(rate...); });
  } else {
    for (int i = 0; i < rate_count; ++i) put_null();
  }
}

std::int64_t Statement::get_integer() {
  return sqlite3_column_int64(handle_.get(), column_++);
}

bool Statement::skip_null() {
  const bool null = sqlite3_column_type(handle_.get(), column_) == SQLITE_NULL;
  if (null) ++column_;
  return null;
}

void Statement::get(std::string& bytes) {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column_));
  bytes = std::string_view(data, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column_++)));
}

void Statement::get(std::optional<Rates>& rates) {
  if (skip_null()) {
    rates.reset();
    column_ += rate_count - 1;
  } else {
    visit_rates(rates.emplace(), [this](auto&... rate) { read(rate...); });
  }
}

Transaction::Transaction(Database& database, Kind kind) : database_(database) {
  database.execute(kind == Kind::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* handle = database_.handle_.get();
  if (sqlite3_get_autocommit(handle) == 0) sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace sluice::store
