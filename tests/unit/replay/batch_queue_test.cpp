#include "../../../src/replay/batch_queue.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

namespace sluice::replay {
namespace {

void put_numbered(BatchQueue& queue, int count) {
  RequestRecord request;
  for (request.status = 0; request.status < count; ++request.status) queue.put(request);
}

TEST(BatchQueue, WorksOnEveryRowOnceAndInOrder) {
  for (const int count : {0, 1, 512, 8192, 20'001}) {
    int next = 0;
    BatchQueue queue([&](const RequestRecord& request) { EXPECT_EQ(request.status, next++); });
    put_numbered(queue, count);
    queue.finish();
    EXPECT_EQ(next, count);
  }
}

TEST(BatchQueue, ThrowsWhatTheWorkThrew) {
  for (const int count : {1, 20'001}) {
    BatchQueue queue([](const RequestRecord&) { throw std::range_error("no"); });
    const auto run = [&] {
      put_numbered(queue, count);
      queue.finish();
    };
    EXPECT_THROW(run(), std::range_error);
  }
}

}  // namespace
}  // namespace sluice::replay
