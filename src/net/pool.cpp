#include "pool.hpp"

namespace sluice::net {
namespace {

constexpr Duration longest_wait_for_last_bytes = 1s;

TimePoint expiry_of(const Link& link) {
  return link.idle_since + (link.reader.is_done() ? Pool::longest_idle : longest_wait_for_last_bytes);
}

}  // namespace

Pool::Pool(Loop& loop) : expiry_(loop, [this] { expire(); }) {}

std::unique_ptr<Link> Pool::take(const Origin& origin) {
  for (auto entry = idle_.end(); entry != idle_.begin();) {
    --entry;
    if (!(*entry)->reader.is_done() || (*entry)->origin != origin) continue;
    auto link = std::move(*entry);
    idle_.erase(entry);
    return link;
  }
  return nullptr;
}

void Pool::give(std::unique_ptr<Link> link) {
  if (idle_.size() == most_idle) idle_.pop_front();
  link->idle_since = Clock::now();
  next_expiry_ = std::min(next_expiry_, expiry_of(*link));
  expiry_.set(next_expiry_);
  const auto entry = idle_.insert(idle_.end(), std::move(link));
  (*entry)->socket.on_ready([this, entry] { check(entry); });
  check(entry);
}

// Anything but silence after the response's end makes a connection useless.
void Pool::check(Links::iterator entry) {
  MessageReader& reader = (*entry)->reader;
  const MessageReader::Piece rest = reader.read_body();
  if (rest.status == IoStatus::blocked) return;
  if (!reader.is_done() || reader.read_ahead() != IoStatus::blocked || reader.has_unparsed())
    idle_.erase(entry);
}

void Pool::expire() {
  std::erase_if(idle_, [now = Clock::now()](const auto& link) { return expiry_of(*link) <= now; });
  next_expiry_ = never;
  for (const auto& link : idle_) next_expiry_ = std::min(next_expiry_, expiry_of(*link));
  expiry_.set(next_expiry_);
}

}  // namespace sluice::net
