#include "../../../src/replay/conveyor.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

namespace sluice::replay {
namespace {

void put_numbered(Conveyor& conveyor, int count) {
  RequestRecord request;
  for (request.status = 0; request.status < count; ++request.status) conveyor.put(request);
}

TEST(Conveyor, WorksOnEveryRowOnceAndInOrder) {
  for (const int count : {0, 1, 512, 8192, 20'001}) {
    int next = 0;
    Conveyor conveyor([&](const RequestRecord& request) { EXPECT_EQ(request.status, next++); });
    put_numbered(conveyor, count);
    conveyor.finish();
    EXPECT_EQ(next, count);
  }
}

TEST(Conveyor, ThrowsWhatTheWorkThrew) {
  for (const int count : {1, 20'001}) {
    Conveyor conveyor([](const RequestRecord&) { throw std::range_error("no"); });
    const auto run = [&] {
      put_numbered(conveyor, count);
      conveyor.finish();
    };
    EXPECT_THROW(run(), std::range_error);
  }
}

}  // namespace
}  // namespace sluice::replay
