#include "support/certificate.hpp"
#include "support/process.hpp"

namespace sluice::test {
namespace {

// What an excerpt may take for granted.
constexpr std::string_view usual_models = R"(
providers: {p: {base_url: "http://127.0.0.1:1"}}
models: {fast: {provider: p}, other: {provider: p}, strong: {provider: p}, cheap: {provider: p}}
)";

Strings examples_in(std::string page) {
  constexpr std::string_view fence = "```yaml\n";
  Strings examples;
  for (auto at = page.find(fence); at != std::string::npos; at = page.find(fence)) {
    page.erase(0, at + fence.size());
    examples.push_back(page.substr(0, page.find("```")));
  }
  return examples;
}

Strings variables_of(std::string_view example) {
  Strings variables;
  for (auto at = example.find("${"); at != std::string_view::npos; at = example.find("${")) {
    example.remove_prefix(at + 2);
    const std::string name(example.substr(0, example.find('}')));
    variables.push_back(name + (name.ends_with("URL") ? "=http://127.0.0.1:1" : "=dummy-0123456789"));
  }
  return variables;
}

TEST(Examples, EveryOneInTheManualLoads) {
  const TempFolder folder;
  const Certificate certificate("localhost");
  for (const char* name : {"fullchain.pem", "corporate.pem", "sluice.pem"})
    folder.write(name, read_file(certificate.file()));
  for (const char* name : {"privkey.pem", "sluice.key"})
    folder.write(name, read_file(certificate.key_file()));

  int loaded = 0;
  for (const auto& page : std::filesystem::directory_iterator(SLUICE_SOURCE_DIR "/docs")) {
    if (page.path().extension() != ".md") continue;
    for (std::string example : examples_in(read_file(page))) {
      const bool is_for_prometheus = contains(example, "scrape_configs");
      if (is_for_prometheus) continue;
      ++loaded;
      if (page.path().filename() == "mock.md") {
        Process mock({"mock", "--listen", "127.0.0.1:0", "--script", folder.write("script.yaml", example)},
                     folder.path());
        EXPECT_TRUE(mock.prints("http://")) << example;
        continue;
      }
      if (!example.starts_with("providers:") && !example.starts_with("builtin_catalogue:"))
        example += usual_models;
      if (contains(example, "listen:")) example += "allow_anonymous: true\n";
      folder.write("sluice.yaml", example);
      const Finished check = run_sluice({"check"}, folder.path(), variables_of(example));
      EXPECT_EQ(check.status, 0) << page << '\n' << example << check.out << check.log;
    }
  }
  EXPECT_GE(loaded, 19);
}

}  // namespace
}  // namespace sluice::test
