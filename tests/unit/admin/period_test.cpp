#include "sluice/admin/period.hpp"

#include <gtest/gtest.h>

#include "sluice/admin/query.hpp"

namespace sluice::admin {
namespace {

class Periods : public testing::Test {
 protected:
  Period read(std::string_view since, std::string_view until = "") const {
    return read_period({since, until}, shanghai, two_pm + 5h);
  }

  const Calendar shanghai = Calendar::in_zone("Asia/Shanghai").value();
  const WallTime two_pm = parse_timestamp("2026-12-31T06:00:00Z").value();
};

TEST_F(Periods, ATimeIsInTheCalendarsZoneUnlessItHasAnOffset) {
  for (const char* text :
       {"2026-12-31T14:00", "2026-12-31 14:00", "2026-12-31T14", "2026-12-31 14:00:00", "2026-12-31T06Z",
        "2026-12-31T06:00:00.000Z", "2026-12-31T01:00-05:00", "2026-12-31 14:00 +08:00"}) {
    EXPECT_EQ(read(text).since_time, two_pm) << text;
    EXPECT_EQ(read("", text).until_time, two_pm) << text;
  }
  EXPECT_EQ(shanghai.zone_name(), "Asia/Shanghai");
  EXPECT_EQ(shanghai.utc_offset(two_pm), 8h);
}

TEST_F(Periods, WhatIsNoTimeIsRefused) {
  for (const char* text : {"2026-12-31T", "2026-12-31T25", "2026-12-3114", "2026-02-30T14",
                           "2026-12-31T14:60", "2026-12-31T14:00 08:00", "14:00"}) {
    EXPECT_THROW(read(text), BadInput) << text;
    EXPECT_THROW(read("", text), BadInput) << text;
  }
}

TEST_F(Periods, TheEndMustFollowTheStart) {
  EXPECT_THROW(read("2026-12-31T14", "2026-12-31T14"), BadInput);
  EXPECT_THROW(read("2026-12-31", "2026-12-31T00"), BadInput);
  EXPECT_THROW(read("2026-12-31T00", "2026-12-30"), BadInput);
  EXPECT_EQ(read("2026-12-30", "2026-12-31T00").last_day(shanghai), parse_day("2026-12-30"));
  EXPECT_EQ(read("5h", "2026-12-30").since_time, two_pm);
}

}  // namespace
}  // namespace sluice::admin
