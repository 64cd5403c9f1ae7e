#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/config/yaml/node.hpp"

namespace sluice::config {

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

}  // namespace sluice::config
