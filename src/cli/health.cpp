#include <fmt/format.h>

#include <iostream>

#include "commands.hpp"
#include "control.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::cli {

// Asks on the control socket, so that the listener's address and certificate play no part.
void health(const Common& common) {
  const config::Config config = load_config(common, Secrets::not_needed);
  auto answer = ask_daemon(config.data_dir, "/readyz");
  if (!answer) {
    throw std::runtime_error(
        fmt::format("no daemon can be reached in {}; start `sluice serve`, or run this as its user or root",
                    config.data_dir.string()));
  }
  if (answer->status != 200) {
    const auto document = wire::JsonDocument::scan(answer->body);
    throw std::runtime_error("not ready: " + (document ? document->root()["reason"].text()
                                                       : "the daemon did not answer; see its log"));
  }
  std::cout << "Sluice is ready.\n";
}

}  // namespace sluice::cli
