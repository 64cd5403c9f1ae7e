#include <map>
#include <set>

#include "support/process.hpp"

namespace sluice::test {
namespace {

using Names = std::set<std::string>;

// Each is described once in the man page, under OPTIONS.
const Names common_flags{"--config", "--help", "--version"};

std::string first_word(std::string_view text) {
  return std::string(text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-")));
}

Names choices_in(std::string_view line) {
  const auto choices = split_list(line.substr(0, line.find('}')).substr(line.find('{') + 1));
  return {choices.begin(), choices.end()};
}

// What `--help` lists for one command.
struct Help {
  Strings command;
  Names flags;
  Names subcommands;
  Names choices;  // of an argument, such as "CLIENT TEXT:{a,b}"
};

class Manual : public testing::Test {
 protected:
  Help help_of(const Strings& command) const {
    Strings call = command;
    call.emplace_back("--help");
    const std::string text = run_sluice(call, folder_.path()).out;
    Help help{command};
    bool lists_subcommands = false;
    for (const std::string_view line : split_list(text, '\n')) {
      if (lists_subcommands && !line.ends_with(':')) help.subcommands.insert(first_word(line));
      if (line.starts_with('-')) help.flags.insert(first_word(line.substr(line.find("--"))));
      if (glob_matches("* TEXT:{*}*", line) && !line.starts_with('-')) help.choices = choices_in(line);
      lists_subcommands |=
          equals_ignoring_case(line, "commands:") || equals_ignoring_case(line, "getting started:");
    }
    return help;
  }

  std::vector<Help> every_help() const {
    std::vector<Help> all{help_of({})};
    for (std::size_t index = 0; index < all.size(); ++index) {
      const Help parent = all[index];
      for (const std::string& name : parent.subcommands) {
        Strings command = parent.command;
        command.push_back(name);
        all.push_back(help_of(command));
      }
    }
    return all;
  }

  Names completions(Strings before, const std::string& typed) const {
    before.insert(before.begin(), "--complete");
    before.push_back(typed);
    const std::string text = run_sluice(before, folder_.path()).out;
    const auto lines = split_list(text, '\n');
    return {lines.begin(), lines.end()};
  }

 private:
  TempFolder folder_;
};

// The flags under each ".SS sluice COMMAND" heading; those before the first are under "".
std::map<std::string, Names> flags_in_man_page() {
  std::string page = read_file(SLUICE_SOURCE_DIR "/config/package/sluice.1");
  replace_all(page, "\\-", "-");
  constexpr std::string_view heading = ".SS sluice ";
  std::map<std::string, Names> flags;
  Names* current = &flags[""];
  for (const std::string_view line : split_list(page, '\n')) {
    if (line.starts_with(heading)) {
      current = &flags[std::string(line.substr(0, line.find(" \\fI")).substr(heading.size()))];
    } else if (line.starts_with(".B") && contains(line, " --")) {
      current->insert(first_word(line.substr(line.find("--"))));
    }
  }
  return flags;
}

TEST_F(Manual, TheManPageHasExactlyTheCommandsAndFlagsOfTheHelp) {
  std::map<std::string, Names> expected{{"", common_flags}};
  for (Help& help : every_help()) {
    std::erase_if(help.flags, [](const std::string& flag) { return common_flags.contains(flag); });
    if (help.subcommands.empty() || !help.flags.empty()) expected[join(help.command, " ")].merge(help.flags);
  }
  EXPECT_EQ(flags_in_man_page(), expected);
}

TEST_F(Manual, CompletionOffersEveryCommandAndFlagOfTheHelp) {
  const auto all = every_help();
  ASSERT_GT(all.size(), 1U);
  for (const Help& help : all) {
    EXPECT_EQ(completions(help.command, ""), help.subcommands.empty() ? help.choices : help.subcommands)
        << join(help.command, " ");
    EXPECT_EQ(completions(help.command, "-"), help.flags) << join(help.command, " ");
  }
}

TEST_F(Manual, CompletionNarrowsAndKnowsValues) {
  EXPECT_EQ(completions({"--config", "team.yaml", "keys"}, "re"), Names{"revoke"});
  EXPECT_EQ(completions({"report", "--format"}, ""), (Names{"csv", "json", "table"}));
  EXPECT_EQ(completions({"report", "--by"}, "model,ca"), Names{"model,cache_miss"});
  EXPECT_EQ(completions({"connect"}, "cl"), (Names{"claude-code", "cline"}));
  EXPECT_EQ(completions({"--config"}, ""), Names{});
}

}  // namespace
}  // namespace sluice::test
