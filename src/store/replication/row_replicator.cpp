#include "row_replicator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <set>
#include <utility>

#include "../ledger/audit_table.hpp"
#include "../ledger/rows.hpp"
#include "sluice/core/text.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::store {
namespace {

using telemetry::Level;
using telemetry::Line;

// A daily total's key holds nine names that once had no bound, and two of at most 128 bytes. PostgreSQL
// cannot index a key of more than 2,704 bytes.
void shorten(auto&... names) {
  constexpr std::size_t longest = 256;
  for (std::string* name : {&names...}) {
    if (name->size() > longest) *name = printable(*name, longest);
  }
}

void shorten_names(Caller& caller) {
  shorten(caller.key, caller.user, caller.workspace, caller.persona, caller.task);
}

void shorten_names(RequestRecord& request) {
  shorten_names(request.caller);
  shorten(request.route, request.cache_miss.cause);
  for (AttemptRecord& attempt : request.attempts) shorten(attempt.model, attempt.provider);
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

std::uint64_t hash_of(TotalsLine& line, std::uint64_t hash) {
  const auto mix = [&]<class Field>(const Field& field) {
    if constexpr (Scalar<Field>) {
      hash = stable_hash(std::to_string(to_integer(field)), hash);
    } else {
      hash = stable_hash(field, hash);
    }
  };
  visit_line(line, [&](const auto&... fields) { (mix(fields), ...); });
  // A line from before these fields must keep its receipt.
  for (const std::string* name : {&line.caller.team, &line.caller.repository}) {
    if (!name->empty()) mix(*name);
  }
  return hash;
}

// A row's number in the cluster is the microsecond in which its request ended, or a free number soon after
// it. Rows are thus ordered by their end, as on a node, however late they are shipped.
std::vector<std::int64_t> free_numbers(Database& shared, std::vector<std::int64_t> wanted) {
  std::set<std::int64_t> taken;
  for (std::int64_t stride = 1;; stride *= 2) {
    std::set<std::int64_t> chosen;
    std::int64_t previous = 0;
    std::int64_t previous_wanted = 0;
    for (std::int64_t& number : wanted) {
      // In a run of equal numbers, the search continues from the number that the previous row got.
      const bool is_repeat = number == previous_wanted;
      previous_wanted = number;
      if (is_repeat) number = previous;
      while (taken.contains(number) || !chosen.insert(number).second) number += stride;
      previous = number;
    }
    const std::string array = fmt::format("{{{}}}", fmt::join(wanted, ","));
    Statement clashes(shared, "SELECT seq FROM requests WHERE seq = ANY (?::bigint[])");
    clashes.bind(array);
    taken.clear();
    for (std::int64_t seq = 0; clashes.next();) {
      clashes.read(seq);
      taken.insert(seq);
    }
    if (taken.empty()) return wanted;
  }
}

}  // namespace

RowReplicator::RowReplicator(Database& local, Database& shared, std::string node)
    : local_(local), shared_(shared), node_(std::move(node)) {
  for (Statement query(local_, "SELECT * FROM shipped"); query.next();)
    query.read(checkpoint_.seq, checkpoint_.receipt.time, checkpoint_.receipt.hash);
  if (!read_node_row()) {
    join();
  } else if (checkpoint_.seq > 0 && !is_claimed(shared_, checkpoint_.receipt)) {
    Line(Level::warn, "PostgreSQL has lost rows that it had, so this node is sending all of its own again")
        .add("node", node_);
    save_checkpoint({});
  } else {
    warn_of_another_ledger();
  }
}

bool RowReplicator::read_node_row() {
  Statement query(shared_,
                  "SELECT totals_before, totals_up_to_seq, last_seq, last_hash FROM nodes WHERE id = ?");
  if (!query.bind(node_).next()) return false;
  query.read(node_row_.totals_before, node_row_.totals_up_to_seq, node_row_.last_seq, node_row_.last_hash);
  return true;
}

// While the checkpoint is at the start, retention deletes nothing, so an interrupted join can be repeated.
void RowReplicator::join() {
  save_checkpoint({});
  ship_expired_days();
  Statement(shared_, "INSERT INTO nodes VALUES (?,?,?, 0, 0, ?, now()) ON CONFLICT DO NOTHING")
      .run(node_, node_row_.totals_before, node_row_.totals_up_to_seq, host_name());
  Line(Level::info, "this node has joined the cluster's ledger").add("node", node_);
}

// Ships the days for which the node has only totals. A day's receipt also hashes all earlier days, so a copy
// of this ledger gives the same receipt, and another ledger with an identical day does not.
void RowReplicator::ship_expired_days() {
  const Transaction snapshot(local_, Transaction::Kind::read);
  node_row_.totals_before = first_whole_day(local_).value_or(Day::min());
  node_row_.totals_up_to_seq = all_rows(local_).last;

  std::uint64_t hash = 0;
  Statement days(local_, "SELECT DISTINCT day FROM daily_totals WHERE day < ? ORDER BY day");
  for (days.bind(node_row_.totals_before); days.next();) {
    Day day;
    days.read(day);
    read_totals(local_, day, [&](TotalsLine& line) { hash = hash_of(line, hash); });
    Transaction transaction(shared_, Transaction::Kind::write);
    if (claim(shared_, std::array{Receipt{to_integer(day), to_integer(hash)}}).empty()) continue;
    DailyTotals totals(shared_);
    read_totals(local_, day, [&](TotalsLine& line) {
      shorten_names(line.caller);
      shorten(line.model, line.provider, line.route, line.miss.cause);
      totals.write(line);
    });
    mark_expired(shared_, day);
    transaction.commit();
  }
}

// The cluster's last row from this node must be the checkpoint's, or a later one whose commit was not
// acknowledged. Any other came from another copy of the ledger.
void RowReplicator::warn_of_another_ledger() {
  const bool is_own = node_row_.last_seq == 0 || checkpoint_.seq == 0 ||
                      node_row_.last_hash == checkpoint_.receipt.hash ||
                      node_row_.last_hash == Receipt::of(read_request(local_, node_row_.last_seq)).hash;
  if (is_own || std::exchange(has_warned_, true)) return;
  Line(Level::warn,
       "this data_dir was restored from a backup, or another node runs on a copy of it. The cluster's ledger "
       "counts each request once either way, but give every node a data_dir of its own")
      .add("node", node_);
}

bool RowReplicator::ship_batch() {
  std::vector<Row> rows;
  Statement next_rows(local_, "SELECT * FROM requests WHERE seq > ? ORDER BY seq LIMIT ?");
  read_rows(local_, next_rows.bind(checkpoint_.seq, batch_rows),
            [&](std::int64_t seq, const RequestRecord& request) { rows.push_back({seq, request}); });
  if (rows.empty()) return false;
  const bool is_full = rows.size() == batch_rows;
  const Checkpoint next{rows.back().seq, Receipt::of(rows.back().request)};

  Transaction transaction(shared_, Transaction::Kind::write);
  read_node_row();
  warn_of_another_ledger();
  store(std::move(rows));
  Statement(shared_,
            "UPDATE nodes SET last_seq = ?, last_hash = ?, host = ?, last_shipped = now() WHERE id = ?")
      .run(next.seq, next.receipt.hash, host_name(), node_);
  transaction.commit();
  save_checkpoint(next);
  return is_full;
}

void RowReplicator::store(std::vector<Row> rows) {
  std::vector<Receipt> receipts;
  receipts.reserve(rows.size());
  for (const Row& row : rows) receipts.push_back(Receipt::of(row.request));
  std::set<Receipt> claimed = claim(shared_, receipts);

  std::vector<Row> fresh;
  std::vector<std::int64_t> endings;
  for (Row& row : rows) {
    if (claimed.erase(Receipt::of(row.request)) == 0) continue;
    endings.push_back(to_integer(row.request.arrived + row.request.took) / 1000);
    shorten_names(row.request);
    fresh.push_back(std::move(row));
  }
  const std::vector<std::int64_t> numbers = free_numbers(shared_, std::move(endings));

  RowWriter writer(shared_);
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    const bool existed_at_join = fresh[i].seq <= node_row_.totals_up_to_seq;
    writer.add(fresh[i].request, numbers[i], existed_at_join ? node_row_.totals_before : Day::min());
  }
  writer.flush();
}

void RowReplicator::save_checkpoint(Checkpoint checkpoint) {
  Statement(local_, "UPDATE shipped SET seq = ?, receipt_time = ?, receipt_hash = ?")
      .run(checkpoint.seq, checkpoint.receipt.time, checkpoint.receipt.hash);
  if (checkpoint.seq == 0) mark_audit_unshipped(local_);
  checkpoint_ = checkpoint;
}

}  // namespace sluice::store
