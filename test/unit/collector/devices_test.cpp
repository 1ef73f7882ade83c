#include "collector/devices.hpp"

#include <gmock/gmock.h>

namespace hello::server {
namespace {

TEST(DeviceTable, IsBoundedAndMakesRoomOnlyAfterALongSilence) {
  Devices devices(/*most=*/2);
  TimePoint now;
  const auto counts_after = [&](std::initializer_list<const char*> peers) {
    for (const char* peer : peers) devices.find(peer, now)->count(/*is_invalid=*/false, now);
    MetricsPage page;
    devices.add_metrics(page, now, WallTime());
    return page.text;
  };
  EXPECT_THAT(counts_after({"a", "b", "c", "d", "e"}),
              testing::HasSubstr("{peer=\"b\"} 1\nhello_device_notifications_total{peer=\"other\"} 3\n"));
  now += Devices::kLongSilence;
  EXPECT_THAT(counts_after({"a", "c"}),
              testing::HasSubstr("{peer=\"a\"} 2\nhello_device_notifications_total{peer=\"c\"} 1\n"));
}

TEST(DeviceTable, KeepsThePublishersOfOneAddressApart) {
  Devices devices;
  const auto device = devices.find("a", {});
  const auto follow = [&](const char* event, const char* payload, std::uint32_t publisher) {
    notif::Notification notification{.event = event, .payload = payload};
    notification.subscription_id = 1;
    return devices.follow_subscription(*device, notification, publisher);
  };
  follow("subscription-started", R"({"m:subscription-started":{"stream":"a"}})", 1);
  follow("subscription-started", R"({"m:subscription-started":{"stream":"b"}})", 2);
  EXPECT_EQ(follow("push-update", "{}", 1), R"(,"stream":"a")");
  EXPECT_EQ(follow("push-update", "{}", 2), R"(,"stream":"b")");
  EXPECT_EQ(follow("push-update", "{}", 3), R"(,"stream":"a")");
}

TEST(DeviceTable, RemembersABoundedNumberOfSubscriptions) {
  Devices devices;
  const auto device = devices.find("a", {});
  notif::Notification notification{.event = "subscription-started",
                                   .payload = R"({"m:subscription-started":{"stream":"s"}})"};
  for (std::uint64_t id = 0; id <= Devices::kMostSubscriptions; ++id) {
    notification.subscription_id = id;
    EXPECT_EQ(devices.follow_subscription(*device, notification), R"(,"stream":"s")");
  }
  notification.event = "push-update";
  EXPECT_EQ(devices.follow_subscription(*device, notification), "");
  notification.subscription_id = 0;
  EXPECT_EQ(devices.follow_subscription(*device, notification), R"(,"stream":"s")");
}

}  // namespace
}  // namespace hello::server
