#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sluice/config/load.hpp"

namespace YAML {
class Node;
}

namespace sluice::config {

class Node;

// One YAML text being read. It collects mistakes rather than stopping at the first.
class Document {
 public:
  Document(std::filesystem::path file, LoadOptions options);

  // The root, which does not exist if the text is not YAML.
  Node parse(std::string_view yaml);

  const std::filesystem::path& file() const { return file_; }
  const LoadOptions& options() const { return options_; }
  ConfigErrors mistakes() const;

 private:
  friend class Node;

  std::filesystem::path file_;
  LoadOptions options_;
  std::vector<std::pair<int, std::string>> mistakes_;
};

// A value in a Document. Each typed getter gives nothing for an absent value, and for a wrong one
// records a mistake too. Variables are expanded in scalars.
class Node {
 public:
  Node(Document& document, std::shared_ptr<const YAML::Node> value, std::string path, std::string key,
       int line);

  bool exists() const;
  bool is_blank() const;  // its key is there, with no value
  bool is_map() const;
  const std::string& key() const { return key_; }
  const std::string& path() const { return path_; }
  Document& document() const { return *document_; }
  // The scalar as written, with its variables unexpanded.
  std::string source() const;

  void error(std::string_view message) const;
  // `unknown model "x" (closest: "y")`
  void unknown(std::string_view what, std::string_view name, std::vector<std::string> known) const;

  std::vector<Node> items() const;
  std::vector<Node> items_or_self() const;  // one value may stand for a list of one
  std::vector<Node> entries() const;
  Node absent_child(std::string_view key) const;

  std::optional<std::string> text() const;
  std::optional<std::vector<std::string>> texts() const;
  std::vector<std::string> texts_or_none() const { return texts().value_or(std::vector<std::string>{}); }
  std::optional<std::string> header_name() const;
  std::optional<std::filesystem::path> file_path() const;  // relative to the document's folder
  std::optional<bool> boolean() const;
  std::optional<std::int64_t> integer(std::int64_t least, std::int64_t most) const;
  std::optional<Duration> duration(Duration least = 1ms) const;
  std::optional<Money> money() const;
  std::optional<std::size_t> byte_size() const;
  std::string json() const;

  std::optional<std::string> one_of(const std::vector<std::string_view>& names) const;
  // `names` are in the order of the enumeration.
  template <class Enum>
  std::optional<Enum> choice(const std::vector<std::string_view>& names) const {
    const auto index = index_in(names);
    return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
  }

  // Records that something else was expected, quoting the value as written.
  std::nullopt_t expected(std::string_view what) const;

 private:
  Node child(const YAML::Node& value, std::string path, std::string key, int line) const;
  std::optional<std::size_t> index_in(const std::vector<std::string_view>& names) const;
  void append_entries(std::vector<Node>& entries, int depth) const;
  void append_json(std::string& out, int depth) const;

  Document* document_;
  std::shared_ptr<const YAML::Node> value_;
  std::string path_;
  std::string key_;
  int line_;
};

// A map with fixed keys. Those that nobody asked for are reported when it goes out of scope.
class Section {
 public:
  explicit Section(Node node) : node_(std::move(node)), entries_(node_.entries()) {}
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  ~Section();

  Node operator[](std::string_view key);
  Node required(std::string_view key);

 private:
  Node node_;
  std::vector<Node> entries_;
  std::vector<std::string> known_;
};

// At most 8 MiB. The error says why it could not be read.
struct FileError {
  std::string reason;
};
Result<std::string, FileError> read_small_file(const std::filesystem::path& file);

}  // namespace sluice::config
