#pragma once

#include <type_traits>
#include <utility>
#include <variant>

namespace sluice {

struct Failure;

// A value or the reason there is none: the part of C++23's std::expected that Sluice uses.
template <class T, class Error = Failure>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}
  // If std::variant's own copy constructor throws in libstdc++ 12, it destroys a value that does not exist.
  Result(const Result& other)
    requires std::is_copy_constructible_v<T>
      : state_(other ? State(std::in_place_index<0>, *other) : State(std::in_place_index<1>, other.error())) {
  }
  Result(Result&&) noexcept = default;
  Result& operator=(const Result&) = default;
  Result& operator=(Result&&) noexcept = default;
  ~Result() = default;

  explicit operator bool() const { return state_.index() == 0; }

  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

  Error& error() { return std::get<1>(state_); }
  const Error& error() const { return std::get<1>(state_); }

 private:
  using State = std::variant<T, Error>;

  State state_;
};

}  // namespace sluice
