#include "sluice/cluster/member.hpp"

#include "listener.hpp"
#include "sluice/core/random.hpp"
#include "sluice/core/text.hpp"
#include "speaker.hpp"

namespace sluice::cluster {

limits::NodeId node_number(std::string_view ledger_id) {
  return static_cast<limits::NodeId>(stable_hash(ledger_id) >> 12);
}

struct Member::State {
  State(config::RedisSettings own_settings, limits::Sharing::Terms terms, Host own_host)
      : settings(std::move(own_settings)),
        host(std::move(own_host)),
        speaker(settings, terms, signature, host, loop),
        listener(settings, terms.node, signature, host, loop) {}

  net::Task<> run() {
    net::spawn(listener.run());
    co_await speaker.run();
    listener.stop();
    loop.stop();
  }

  config::RedisSettings settings;
  Host host;
  std::string signature = random_id("");
  net::Loop loop;
  Speaker speaker;
  Listener listener;
  std::jthread thread;
};

Member::Member(const config::RedisSettings& settings, limits::Sharing::Terms terms, Host host)
    : state_(std::make_unique<State>(settings, terms, std::move(host))) {}

Member::~Member() {
  if (!state_->thread.joinable()) return;
  state_->loop.post([this] { state_->speaker.stop(); });
  state_->thread.join();
}

void Member::start() {
  state_->loop.post([this] { net::spawn(state_->run()); });
  state_->thread = std::jthread([this] { state_->loop.run(); });
}

void Member::stir() {
  state_->speaker.mailbox().ring();
}

void Member::tell(Note note) {
  if (note.text.size() <= Note::longest_text) state_->speaker.mailbox().put(std::move(note));
}

void Member::catch_up(const std::function<void()>& done) {
  if (!state_->speaker.mailbox().put(done)) done();
}

Status Member::status() const {
  return state_->speaker.mailbox().status();
}

}  // namespace sluice::cluster
