#include "demo_provider.hpp"

namespace sluice::cli {
namespace {

mock::Script demo_script() {
  return {
      {.text =
           "Sluice is running. This answer is simulated: no provider is set up yet. Set a provider's key, "
           "such as OPENAI_API_KEY, or list providers in a sluice.yaml, and start Sluice again.",
       .pace = 10ms}};
}

}  // namespace

DemoProvider::DemoProvider(net::LoopGroup& loops, const config::ServerLimits& limits)
    : simulator_(demo_script()),
      server_(loops, limits, [this](net::Exchange& exchange) { return simulator_.handle(exchange); }),
      address_(server_.listen({"127.0.0.1", 0})) {}

}  // namespace sluice::cli
