#include "fuzz.hpp"
#include "sluice/config/load.hpp"
#include "sluice/core/text.hpp"

namespace sluice::fuzz {

void try_input(std::string_view input) {
  // These would have it open whichever file the fuzzer names.
  if (contains(input, "_file") || contains(input, "timezone")) return;
  const config::LoadOptions options{
      .environment = {{"HOLYSHEEP_API_KEY", "dummy-key"}, {"OPENAI_API_KEY", "dummy-key"}}};
  const auto config = config::load_text(input, "no-folder/sluice.yaml", options);
  require(config || !config.error().empty(), "a config that is refused has a mistake");
  if (config) return;
  for (const std::string& mistake : config.error())
    require(!contains(mistake, "dummy-key") || contains(input, "dummy-key"),
            "no mistake quotes a variable's value", mistake);
}

}  // namespace sluice::fuzz
