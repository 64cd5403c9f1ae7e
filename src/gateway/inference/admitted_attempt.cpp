#include "gateway/inference/admitted_attempt.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"
#include "sluice/limits/pricing.hpp"
#include "sluice/net/contain.hpp"

namespace sluice::gateway {
namespace {

// Of an attempt that a crash cuts off, nothing is known but its input. This much output is assumed.
constexpr Tokens output_assumed_at_a_crash = 1000;

constexpr std::size_t longest_dropped_list = 1024;

}  // namespace

AdmittedAttempt::AdmittedAttempt(RequestScope& scope, Grant grant, ModelHealth::Permit permit,
                                 Attempt::Setting setting, dialect::Outgoing outgoing, net::Client& client,
                                 net::Waiter& waiter)
    : scope_(scope),
      grant_(std::move(grant)),
      permit_(std::move(permit)),
      dropped_(printable(join(outgoing.dropped), longest_dropped_list)),
      has_added_marks_(outgoing.has_added_marks),
      attempt_(std::move(setting), std::move(outgoing), client, waiter) {}

AdmittedAttempt::~AdmittedAttempt() {
  if (is_charged_) return;
  net::contain("recording an attempt", [this] {
    attempt_.cancel_after_exception();
    record_and_charge();
  });
}

void AdmittedAttempt::hand_lease_to_scope() {
  if (grant_.hedge_lease) scope_.replace_lease(std::move(grant_.hedge_lease));
}

AttemptRecord AdmittedAttempt::record_if_interrupted(const config::Route* route) const {
  const config::Model& model = attempt_.model();
  AttemptRecord record{.model = model.name,
                       .provider = model.provider->name,
                       .usage = limits::worst_usage(attempt_.request(), route, model),
                       .estimated = true,
                       .started = attempt_.started() - scope_.arrived(),
                       .hedge = attempt_.is_hedge()};
  record.usage.output = std::min(record.usage.output, output_assumed_at_a_crash);
  limits::apply_price(record, model, attempt_.asked_service(), WallClock::now());
  return record;
}

void AdmittedAttempt::record_and_charge() {
  AttemptRecord record = attempt_.record();
  record.started = attempt_.started() - scope_.arrived();
  Lease& lease = grant_.hedge_lease ? *grant_.hedge_lease : scope_.lease();
  is_charged_ = true;
  scope_.add_attempt(std::move(record), lease);

  scope_.notes().tier = attempt_.served_tier();
  scope_.notes().fitted_cap = attempt_.fitted_cap();
  const auto finish = attempt_.has_answer() ? attempt_.progress().finish : std::nullopt;
  scope_.record().finish = finish ? name_of(*finish) : "";
  net::contain("reporting an attempt",
               [&] { scope_.observer().attempt_ended(scope_.record(), attempt_, lease.claim().caller); });
}

}  // namespace sluice::gateway
