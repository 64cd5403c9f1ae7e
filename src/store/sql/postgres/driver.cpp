#include "driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "libpq.hpp"
#include "sluice/core/text.hpp"

namespace sluice::store::postgres {
namespace {

constexpr int rows_fetched_at_once = 1000;

// The lock's number is "sluice" in ASCII. The timeout releases the lock if a node idles while holding it.
constexpr const char* take_writers_lock = R"(
  SET LOCAL idle_in_transaction_session_timeout = '5s';
  SELECT pg_advisory_xact_lock(x'736c75696365'::bigint))";

// As in SQLite, a bare "?" is one past the highest so far. No query has a "?" for any other purpose.
std::string with_numbered_parameters(std::string_view sql) {
  std::string numbered;
  int highest = 0;
  for (std::size_t mark = sql.find('?'); mark != std::string_view::npos; mark = sql.find('?')) {
    int number = highest + 1;
    const char* const rest = std::from_chars(sql.data() + mark + 1, sql.data() + sql.size(), number).ptr;
    highest = std::max(highest, number);
    numbered += fmt::format("{}${}", sql.substr(0, mark), number);
    sql.remove_prefix(static_cast<std::size_t>(rest - sql.data()));
  }
  return numbered.append(sql);
}

// Line breaks and tabs are kept, because they separate the items of a list and their fields.
std::string storable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(text);
  std::string stored;
  for (std::size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;) {
    stored += printable(text.substr(0, end), end) + text[end];
    text.remove_prefix(end + 1);
  }
  return stored + printable(text, text.size());
}

class PostgresDriver final : public Driver {
 public:
  PostgresDriver(std::shared_ptr<Connection> connection, std::string settings)
      : connection_(std::move(connection)), settings_(std::move(settings)) {}

  Engine engine() const override { return Engine::postgres; }
  std::unique_ptr<Cursor> prepare(std::string_view sql, Fetch fetch) override;
  void execute(const char* script) override {
    connection_->execute(in_transaction_ ? script : (settings_ + ";" + script).c_str());
  }
  std::int64_t rows_changed() override { return connection_->rows_changed(); }

  void begin_reading() override { begin("REPEATABLE READ, READ ONLY", ""); }
  void begin_writing() override { begin("READ COMMITTED", take_writers_lock); }
  void commit() override {
    execute("COMMIT");
    in_transaction_ = false;
  }
  void roll_back() noexcept override {
    // The first attempt may only report the failure of a queued statement.
    if (std::exchange(in_transaction_, false) && !try_to_roll_back()) try_to_roll_back();
  }

  // Outside a transaction, the settings and the query travel in one pipeline, which is a transaction too.
  Rows query(const std::string& sql, const Parameters& parameters) {
    if (in_transaction_) return connection_->query(sql, parameters);
    connection_->queue(settings_, {});
    connection_->queue(sql, parameters);
    return connection_->finish_queued();
  }

  Connection& connection() { return *connection_; }
  bool in_transaction() const { return in_transaction_; }
  // The server closes a cursor with its transaction.
  std::string new_cursor_name() { return fmt::format("rows_{}", ++cursors_); }

 private:
  void begin(std::string_view isolation, std::string_view first_statements) {
    in_transaction_ = true;
    try {
      execute(
          fmt::format("BEGIN ISOLATION LEVEL {}; {}; {}", isolation, settings_, first_statements).c_str());
    } catch (const StoreError&) {
      roll_back();
      throw;
    }
  }

  bool try_to_roll_back() noexcept {
    try {
      connection_->execute("ROLLBACK");
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  std::shared_ptr<Connection> connection_;
  std::string settings_;
  bool in_transaction_ = false;
  std::uint64_t cursors_ = 0;
};

class PostgresCursor final : public Cursor {
 public:
  PostgresCursor(PostgresDriver& driver, std::string_view sql, Fetch fetch)
      : driver_(driver), sql_(with_numbered_parameters(sql)), fetch_(fetch) {}

  void bind_null(int parameter) override { set(parameter, {}); }
  void bind_integer(int parameter, std::int64_t value) override {
    set(parameter, {Type::integer, std::to_string(value)});
  }
  void bind_boolean(int parameter, bool value) override {
    set(parameter, {Type::boolean, value ? "t" : "f"});
  }
  void bind_text(int parameter, std::string_view text) override {
    set(parameter, {Type::text, storable(text)});
  }
  void bind_blob(int parameter, std::string_view bytes) override {
    std::string hex = "\\x";
    for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));
    set(parameter, {Type::bytes, std::move(hex)});
  }

  bool next() override {
    if (!rows_) {
      open();
    } else if (++row_ == rows_fetched_at_once && fetch_ == Fetch::streamed) {
      fetch_more();
    }
    if (row_ == pq_.row_count(rows_.get())) rows_.reset();
    return rows_ != nullptr;
  }

  void run() override {
    if (driver_.in_transaction()) {
      driver_.connection().queue(sql_, parameters_);
    } else {
      driver_.query(sql_, parameters_);
    }
  }

  bool is_null(int column) override { return pq_.is_null(rows_.get(), row_, column) != 0; }

  // A sum in PostgreSQL has arbitrary precision, so it may not fit; it then saturates.
  std::int64_t integer(int column) override {
    const std::string_view text = pq_.value(rows_.get(), row_, column);
    std::int64_t number = text == "t" ? 1 : 0;
    const auto error = std::from_chars(text.data(), text.data() + text.size(), number).ec;
    return error == std::errc::result_out_of_range ? std::numeric_limits<std::int64_t>::max() : number;
  }

  void copy_bytes(int column, std::string& bytes) override {
    bytes = pq_.value(rows_.get(), row_, column);
    if (pq_.column_type(rows_.get(), column) != static_cast<Oid>(Type::bytes)) return;
    std::size_t size = 0;
    unsigned char* plain = pq_.unescape_bytes(reinterpret_cast<const unsigned char*>(bytes.c_str()), &size);
    if (plain == nullptr) throw std::bad_alloc();
    bytes.assign(plain, plain + size);
    pq_.free(plain);
  }

 private:
  void set(int index, Parameter parameter) {
    const auto place = static_cast<std::size_t>(index);
    if (place >= parameters_.size()) parameters_.resize(place + 1);
    parameters_[place] = std::move(parameter);
  }

  void open() {
    row_ = 0;
    if (fetch_ == Fetch::whole) {
      rows_ = driver_.query(sql_, parameters_);
      return;
    }
    name_ = driver_.new_cursor_name();
    driver_.connection().query(fmt::format("DECLARE {} NO SCROLL CURSOR FOR {}", name_, sql_), parameters_);
    fetch_more();
  }

  void fetch_more() {
    row_ = 0;
    rows_ = driver_.connection().execute(fmt::format("FETCH {} {}", rows_fetched_at_once, name_).c_str());
  }

  const Libpq& pq_ = libpq();
  PostgresDriver& driver_;
  std::string sql_;
  Fetch fetch_;
  Parameters parameters_;
  std::string name_;
  Rows rows_;  // null between runs
  int row_ = 0;
};

std::unique_ptr<Cursor> PostgresDriver::prepare(std::string_view sql, Fetch fetch) {
  return std::make_unique<PostgresCursor>(*this, sql, fetch);
}

}  // namespace

Database database_on(std::shared_ptr<Connection> connection, std::string settings) {
  return Database(std::make_unique<PostgresDriver>(std::move(connection), std::move(settings)));
}

}  // namespace sluice::store::postgres
