#pragma once

#include "../protocol.hpp"

// Google's generateContent. No client speaks it; its writer serves the simulated provider.
namespace sluice::dialect::gemini {

void encode(const Conversation& conversation, Draft& draft);
std::string path(const RequestBuild& build);
std::unique_ptr<Reader> make_reader(Operation operation, ContentSink* sink);
std::unique_ptr<Writer> make_writer(const WriterOptions& options);

}  // namespace sluice::dialect::gemini
