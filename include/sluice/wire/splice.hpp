#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "sluice/wire/json.hpp"
#include "sluice/wire/rope.hpp"

namespace sluice::wire {

// Edits to a JSON text, at any depth, that leave every other byte as it is. Values are given as JSON.
// An edit inside a value that is replaced or removed has no effect.
class Splice {
 public:
  explicit Splice(Json root) : text_(root.raw()) {}

  void replace(Json value, std::string json);
  void rename(Json member, std::string_view key);
  // Replaces the member, or adds it at the object's end.
  void set(Json object, std::string_view key, std::string json);
  // Puts elements, separated by commas, at the start of an array.
  void prepend(Json array, std::string json);
  // Puts elements before one that is not removed.
  void insert_before(Json element, std::string json);
  // Puts text on either side of a value, which stays where it is.
  void wrap(Json value, std::string before, std::string after);
  // Replaces the comma between two neighbouring elements, neither of which is removed.
  void replace_between(Json first, Json second, std::string text);
  // At most once for each container, and before anything is added to it.
  void remove_if(Json container, const std::function<bool(Json)>& unwanted);

  bool empty() const { return edits_.empty(); }
  Rope apply();

 private:
  struct Edit {
    const char* begin;
    const char* end;
    std::string text;
  };

  bool is_empty_now(Json container) const;

  std::string_view text_;
  std::vector<Edit> edits_;
  std::set<const char*> emptied_;  // containers that lost every child
  std::set<const char*> filled_;   // empty containers that gained one
};

}  // namespace sluice::wire
