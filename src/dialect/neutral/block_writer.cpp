#include "block_writer.hpp"

namespace sluice::dialect {

void BlockWriter::call_tool(std::size_t /*index*/, Escaped id, const ToolName& tool) {
  block_of_call_.push_back(blocks_.size());
  add_block({.kind = Block::Kind::call,
             .call_id = std::string(id.bytes),
             .name = std::string(tool.name.bytes),
             .space = std::string(tool.space.bytes),
             .takes_text = tool.takes_text});
}

void BlockWriter::arguments(std::size_t index, Escaped piece) {
  Block& block = blocks_.at(block_of_call_.at(index));
  if (block.index < current_) return;  // its arguments were already complete
  block.progress.add(piece);
  add_piece(block, piece);
  advance();
}

void BlockWriter::finish(Finish reason, const Usage& usage) {
  const bool cut_short = reason == Finish::length || reason == Finish::content_filter;
  while (current_ < blocks_.size()) {
    Block& block = blocks_[current_];
    const bool is_call = block.kind == Block::Kind::call;
    block.cut_short = cut_short && (is_call ? !block.progress.is_whole() : current_ + 1 == blocks_.size());
    if (is_call && block.content.empty() && !cut_short) add_piece(block, {"{}"});
    close_current();
  }
  on_finish(reason, usage);
}

void BlockWriter::add_text_or_reasoning(Block::Kind kind, Escaped piece) {
  // Past this, text and reasoning that keep alternating share a block.
  constexpr std::size_t most_blocks = 4096;
  const bool continues = !blocks_.empty() && blocks_.back().kind != Block::Kind::call &&
                         (blocks_.back().kind == kind || blocks_.size() >= most_blocks);
  if (!continues) add_block({.kind = kind});
  add_piece(blocks_.back(), piece);
}

void BlockWriter::add_block(Block block) {
  block.index = blocks_.size();
  blocks_.push_back(std::move(block));
  if (blocks_.size() == 1) on_open(blocks_.front());
  advance();
}

void BlockWriter::add_piece(Block& block, Escaped piece) {
  block.content += piece.bytes;
  if (block.index == current_) on_piece(block, piece);
}

void BlockWriter::advance() {
  while (current_ + 1 < blocks_.size() &&
         (blocks_[current_].kind != Block::Kind::call || blocks_[current_].progress.is_whole())) {
    close_current();
  }
}

void BlockWriter::close_current() {
  on_close(blocks_[current_]);
  std::string().swap(blocks_[current_].content);
  if (++current_ == blocks_.size()) return;
  const Block& next = blocks_[current_];
  on_open(next);
  if (!next.content.empty()) on_piece(next, {next.content});
}

}  // namespace sluice::dialect
