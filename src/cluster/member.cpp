#include "sluice/cluster/member.hpp"

#include <thread>
#include <utility>

#include "redis_session.hpp"
#include "redis_subscriber.hpp"
#include "sluice/core/random.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cluster {

limits::NodeId node_number(std::string_view ledger_id) {
  return static_cast<limits::NodeId>(stable_hash(ledger_id) >> 12);
}

struct Member::State {
  State(config::RedisSettings own_settings, limits::ClusterAdmission::Options options,
        MemberCallbacks own_callbacks)
      : settings(std::move(own_settings)),
        callbacks(std::move(own_callbacks)),
        session(settings, options, process_id, callbacks, loop),
        subscriber(settings, options.node, process_id, callbacks, loop) {}

  void start() {
    net::spawn(subscriber.run());
    net::spawn(session.run(), [this] {
      subscriber.stop();
      loop.stop();
    });
  }

  config::RedisSettings settings;
  MemberCallbacks callbacks;
  std::string process_id = random_id("");
  net::Loop loop;
  RedisSession session;
  RedisSubscriber subscriber;
  std::jthread thread;
};

Member::Member(const config::RedisSettings& settings, limits::ClusterAdmission::Options options,
               MemberCallbacks callbacks)
    : state_(std::make_unique<State>(settings, options, std::move(callbacks))) {}

Member::~Member() {
  if (!state_->thread.joinable()) return;
  state_->loop.post([this] { state_->session.stop(); });
  state_->thread.join();
}

void Member::start() {
  state_->loop.post([this] { state_->start(); });
  state_->thread = std::jthread([this] { state_->loop.run(); });
}

void Member::request_flush() {
  state_->session.outbox().wake();
}

void Member::broadcast(PeerMessage message) {
  if (message.text.size() <= PeerMessage::longest_text) state_->session.outbox().put(std::move(message));
}

void Member::catch_up(const std::function<void()>& done) {
  if (!state_->session.outbox().put(done)) done();
}

Status Member::status() const {
  return state_->session.outbox().status();
}

}  // namespace sluice::cluster
