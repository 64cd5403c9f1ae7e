#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

// "1234567.891" as "1,234,567.891".
std::string with_thousands(std::string number);
std::string with_thousands(std::int64_t number);

// Aligned columns for a terminal. The first `rows_measured` rows are held back to set the widths; later
// ones are written as they come.
class TextTable {
 public:
  enum class Align : std::uint8_t { left, right };
  struct Column {
    std::string title;
    Align align = Align::left;
  };
  using Cells = std::vector<std::string>;

  static constexpr std::size_t rows_measured = 2000;

  TextTable(std::ostream& out, std::vector<Column> columns);

  void add(Cells row);
  // Writes the rows that were held back, and then a line and the total if there is one.
  void finish(Cells total = {});

 private:
  void tidy(Cells& row) const;
  void measure(const Cells& row);
  void release();
  void write(const Cells& row);
  void write_rule();

  std::ostream& out_;
  std::vector<Column> columns_;
  std::vector<std::size_t> widths_;
  std::vector<Cells> held_;
  bool released_ = false;
};

}  // namespace sluice
