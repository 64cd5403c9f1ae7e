#pragma once

#include <vector>

#include "arguments.hpp"
#include "sluice/dialect/writer.hpp"

namespace sluice::dialect {

// A writer for dialects whose answer is a sequence of blocks, with one open at a time. Content that arrives
// while a call's arguments are incomplete is buffered until that call closes.
class BlockWriter : public Writer {
 public:
  void text(Escaped piece) final { add_text_or_reasoning(Block::Kind::text, piece); }
  void reasoning(Escaped piece) final { add_text_or_reasoning(Block::Kind::reasoning, piece); }
  void call(std::size_t index, Escaped id, Escaped name) final { call_tool(index, id, {name}); }
  void call_tool(std::size_t index, Escaped id, const ToolName& tool) final;
  void arguments(std::size_t index, Escaped piece) final;
  void finish(Finish reason, const Usage& usage) final;

 protected:
  // All its strings are escaped.
  struct Block {
    enum class Kind : std::uint8_t { text, reasoning, call };

    Kind kind = Kind::text;
    std::size_t index = 0;
    std::string content;
    std::string call_id;
    std::string name;
    std::string space;
    bool takes_text = false;
    bool cut_short = false;
    ArgumentsProgress progress;
  };

  // Each block is opened, added to and closed before the next is opened.
  virtual void on_open(const Block& /*block*/) {}
  virtual void on_piece(const Block& /*block*/, Escaped /*piece*/) {}
  virtual void on_close(const Block& block) = 0;
  virtual void on_finish(Finish reason, const Usage& usage) = 0;

 private:
  void add_text_or_reasoning(Block::Kind kind, Escaped piece);
  void add_block(Block block);
  void add_piece(Block& block, Escaped piece);
  void advance();
  void close_current();

  std::vector<Block> blocks_;
  std::vector<std::size_t> block_of_call_;
  std::size_t current_ = 0;  // the open block; earlier blocks have freed their content
};

}  // namespace sluice::dialect
