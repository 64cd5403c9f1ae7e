#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "fields.hpp"

struct sqlite3;
struct sqlite3_stmt;

// As much of SQLite as the store needs. Every failure throws StoreError.
namespace sluice::store {

struct Blob {
  std::string_view bytes;
};

// A connection, for one thread at a time.
class Database {
 public:
  using Function = std::function<std::int64_t(std::span<const std::int64_t>)>;
  static constexpr std::size_t most_arguments = 8;

  explicit Database(std::string path);

  void execute(const char* script);
  // Makes a function of integers callable from SQL.
  void define(const char* name, Function function);

  std::int64_t last_row() const;
  std::int64_t rows_changed() const;
  const std::string& path() const { return path_; }

 private:
  friend class Statement;
  friend class Transaction;
  struct Close {
    void operator()(sqlite3* handle) const;
  };

  void check(int status) const;

  std::string path_;
  std::unique_ptr<sqlite3, Close> handle_;
};

// Parameters are bound, and columns read, from left to right over as many calls as suits the caller.
class Statement {
 public:
  Statement(Database& database, std::string_view sql);

  // Text is not copied: it must live until the statement has run.
  Statement& bind(const auto&... values) {
    (put(values), ...);
    return *this;
  }
  // Moves to the next row. After the last, the statement is ready for new parameters.
  bool next();
  void run(const auto&... values) {
    bind(values...);
    while (next()) continue;
  }

  void read(auto&... values) { (get(values), ...); }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const;
  };

  void put_integer(std::int64_t value);
  void put_null();
  void put(std::string_view text);
  void put(Blob blob);
  void put(Scalar auto value) { put_integer(to_integer(value)); }
  void put(const std::optional<Rates>& rates);
  template <Scalar T>
  void put(const std::optional<T>& value) {
    value ? put(*value) : put_null();
  }

  std::int64_t get_integer();
  bool skip_null();
  void get(std::string& bytes);
  void get(std::optional<Rates>& rates);
  template <Scalar T>
  void get(T& value) {
    value = from_integer<T>(get_integer());
  }
  template <Scalar T>
  void get(std::optional<T>& value) {
    value.reset();
    if (!skip_null()) get(value.emplace());
  }

  Database& database_;
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
  int parameter_ = 0;
  int column_ = 0;
};

// Rolls back unless committed. One that reads sees a single moment, and delays no writer.
class Transaction {
 public:
  enum class Kind : std::uint8_t { read, write };

  Transaction(Database& database, Kind kind);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit() { database_.execute("COMMIT"); }

 private:
  Database& database_;
};

}  // namespace sluice::store
