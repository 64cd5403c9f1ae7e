#include "redis_session.hpp"

#include "sluice/core/random.hpp"
#include "sluice/net/contain.hpp"

namespace sluice::cluster {
namespace {

using limits::ClusterAdmission;
using limits::Moment;

constexpr Duration beat_interval = 250ms;
constexpr Duration retry_interval = 250ms;
// So that no call holds Redis for more than a few milliseconds.
constexpr std::size_t most_statements_at_once = 128;
constexpr const char* most_notes_kept = "20000";

}  // namespace

RedisSession::RedisSession(const config::RedisSettings& settings, ClusterAdmission::Options terms,
                           std::string signature, const MemberCallbacks& callbacks, net::Loop& loop)
    : callbacks_(callbacks),
      prefix_(key_prefix(settings)),
      signature_(std::move(signature)),
      identity_{.node = terms.node, .lease = settings.lease, .adds_grants = terms.adds_grants},
      waiter_(loop),
      redis_(settings, waiter_),
      outbox_(waiter_.remote_signal()),
      peers_(settings, outbox_) {}

net::Task<> RedisSession::run() {
  while (!is_stopping_) {
    const TimePoint began = Clock::now();
    try {
      co_await hold_session();
    } catch (...) {
      net::log_exception("the connection to Redis");
      redis_.close("internal error");
    }
    if (is_stopping_) break;
    net::contain("leaving the cluster", [this] { enter_standalone(); });
    co_await waiter_.sleep_until(began + retry_interval);
  }
}

void RedisSession::stop() {
  is_stopping_ = true;
  if (session_) {
    waiter_.signal();
  } else {
    waiter_.cancel();
  }
}

net::Task<> RedisSession::hold_session() {
  const bool is_open = co_await redis_.open();
  if (!is_open) co_return;
  Session session;
  redis_.send({"SCRIPT", "LOAD", std::string(limits_script)},
              [&session](const Reply& reply) { session.script = reply.text; });
  const bool is_loaded = co_await redis_.finish();
  if (!is_loaded) co_return;

  session_ = std::move(session);
  identity_.session = static_cast<std::int64_t>(random_number() >> 16);
  outbox_.set_open(true);
  std::vector<limits::AccountReport> held;
  callbacks_.with_admission([&](ClusterAdmission& cluster_admission, Moment now) {
    today_ = now.day;
    cluster_admission.on_connected();
    held = cluster_admission.take_reports(most_statements_at_once, now);
  });
  state("join", held);

  while (redis_.is_open()) {
    speak();
    if (is_stopping_ && !session_->is_stating) break;
    co_await redis_.exchange(session_->is_beating ? never : session_->next_beat);
  }
  if (!is_stopping_) co_return;
  state("leave", {});
  co_await redis_.finish();
}

// Proposals leave at once. Statements wait for the last ones to be answered, so under load they gather.
void RedisSession::speak() {
  Outbox::Mail mail = outbox_.take();
  std::ranges::move(mail.catch_ups, std::back_inserter(catching_up_));
  std::vector<limits::Proposal> proposals;
  std::vector<limits::AccountReport> reports;
  bool has_said_all = false;
  callbacks_.with_admission([&](ClusterAdmission& cluster_admission, Moment now) {
    today_ = now.day;
    proposals = cluster_admission.take_proposals();
    if (session_->is_stating) return;
    reports = cluster_admission.take_reports(most_statements_at_once, now);
    has_said_all = !cluster_admission.has_reports();
  });
  for (const limits::Proposal& proposal : proposals) propose(proposal);
  for (const PeerMessage& note : mail.notes)
    redis_.send({"XADD", prefix_ + "notes", "MAXLEN", "~", most_notes_kept, "*", signature_, pack(note)});
  if (!reports.empty()) state("state", reports);

  if (session_->is_beating) return;
  covered_by_beat_ = has_said_all ? catching_up_.size() : 0;
  if (covered_by_beat_ > 0 || Clock::now() >= session_->next_beat) beat();
}

void RedisSession::enter_standalone() {
  session_.reset();
  outbox_.set_open(false);
  callbacks_.with_admission([this](ClusterAdmission& cluster_admission, Moment now) {
    cluster_admission.enter_standalone(peers_.lose_redis(redis_.error(), now.time), now);
  });
  std::ranges::move(outbox_.take().catch_ups, std::back_inserter(catching_up_));
  for (const auto& done : std::exchange(catching_up_, {})) done();
}

Command RedisSession::call(std::string_view operation, std::int64_t parameter) const {
  return {"EVALSHA",
          session_->script,
          "0",
          std::string(operation),
          prefix_,
          pack(identity_, today_),
          std::to_string(parameter)};
}

void RedisSession::send(const Command& command, OnAnswer on_answer) {
  redis_.send(command, [this, on_answer = std::move(on_answer)](const Reply& reply) {
    const auto answer = unpack_answer(reply);
    if (!answer)
      return redis_.close("its reply makes no sense; give Sluice a cluster.redis.prefix of its own");
    callbacks_.with_admission([&](ClusterAdmission& cluster_admission, Moment now) {
      cluster_admission.set_clock_offset(answer->clock - now.time.time_since_epoch());
      on_answer(*answer, cluster_admission, now);
    });
  });
}

void RedisSession::propose(const limits::Proposal& proposal) {
  Command command = call("propose", proposal.turn);
  for (const limits::Proposal::Part& part : proposal.parts) {
    command.push_back(part.report.scope);
    command.push_back(pack(part));
  }
  send(command,
       [this, id = proposal.id](const Answer& answer, ClusterAdmission& cluster_admission, Moment now) {
         outbox_.update_status([&](Status& status) {
           ++status.proposals;
           if (!answer.yes) ++status.refused_proposals;
         });
         cluster_admission.apply_decision(id, answer.yes, answer.views, now);
       });
}

void RedisSession::state(std::string_view operation, std::span<const limits::AccountReport> reports) {
  Command command = call(operation);
  for (const limits::AccountReport& report : reports) {
    command.push_back(report.scope);
    command.push_back(pack(report));
  }
  session_->is_stating = true;
  send(command, [this](const Answer& answer, ClusterAdmission& cluster_admission, Moment now) {
    session_->is_stating = false;
    cluster_admission.apply_views(answer.views, now);
  });
}

void RedisSession::beat() {
  session_->is_beating = true;
  send(call("beat", session_->serial), [this](const Answer& answer, ClusterAdmission& cluster_admission,
                                              Moment now) { after_beat(answer, cluster_admission, now); });
}

void RedisSession::after_beat(const Answer& answer, ClusterAdmission& cluster_admission, Moment now) {
  const bool is_up_to_date = answer.yes;
  session_->is_beating = false;
  session_->serial = answer.serial;
  session_->next_beat = is_up_to_date ? now.time + beat_interval : now.time;
  cluster_admission.apply_views(answer.views, now);
  // A node that dies changes no account, and yet its slots are free.
  if (std::exchange(session_->peers, answer.peers) != answer.peers) cluster_admission.reread_held_elsewhere();
  if (!is_up_to_date) return;

  if (!cluster_admission.is_restating() && peers_.count_present(answer.peers, now.time) &&
      cluster_admission.is_standalone())
    cluster_admission.rejoin(now);
  const auto covered = catching_up_.begin() + static_cast<std::ptrdiff_t>(std::exchange(covered_by_beat_, 0));
  std::for_each(catching_up_.begin(), covered, [](const auto& done) { done(); });
  catching_up_.erase(catching_up_.begin(), covered);
}

}  // namespace sluice::cluster
