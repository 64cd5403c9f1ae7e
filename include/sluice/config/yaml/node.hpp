#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace YAML {
class Node;
}

namespace sluice::config {

class Document;

// A value in a Document, with its path and line for error messages. values.hpp converts it to typed values.
class Node {
 public:
  Node(Document& document, std::shared_ptr<const YAML::Node> value, std::string path, std::string key,
       int line);

  bool exists() const;
  bool is_blank() const;  // its key is there, with no value
  bool is_map() const;
  bool is_scalar() const;
  bool is_quoted() const;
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

  // With its variables expanded. Nothing if it is absent; a map or a list is an error.
  std::optional<std::string> text() const;
  std::optional<std::vector<std::string>> texts() const;
  std::vector<std::string> texts_or_none() const { return texts().value_or(std::vector<std::string>{}); }

  // Records that something else was expected, quoting the value as written.
  std::nullopt_t expected(std::string_view what) const;

 private:
  Node child(const YAML::Node& value, std::string path, std::string key, int line) const;
  void append_entries(std::vector<Node>& entries, int depth) const;

  Document* document_;
  std::shared_ptr<const YAML::Node> value_;
  std::string path_;
  std::string key_;
  int line_;
};

}  // namespace sluice::config
