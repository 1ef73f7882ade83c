#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "base/metrics_page.hpp"
#include "base/units.hpp"
#include "notif/notification.hpp"

namespace hello::server {

/// What is known of the publisher at one address.
struct Device {
  std::atomic<std::uint64_t> notifications = 0;
  std::atomic<std::uint64_t> invalid = 0;
  std::atomic<std::uint64_t> unavailable = 0;
  std::atomic<std::uint64_t> missed = 0;
  std::atomic<TimePoint> last_heard;

  void count(bool is_invalid, TimePoint now) {
    notifications.fetch_add(1, std::memory_order_relaxed);
    if (is_invalid) invalid.fetch_add(1, std::memory_order_relaxed);
    last_heard.store(now, std::memory_order_relaxed);
  }

  /// By the ids of the subscription and its publisher. Only `Devices` touches it, under its lock.
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::string> subscriptions;
};

/// The devices that have sent notifications, in bounded memory. Any thread may call any method.
class Devices {
 public:
  static constexpr std::size_t kMostSubscriptions = 256;  ///< Of each device.
  static constexpr std::size_t kMostSubscriptionBytes = 64 * kMiB;
  /// After this silence, a device makes room for a new one.
  static constexpr Duration kLongSilence = std::chrono::hours(1);

  explicit Devices(std::size_t most = 10'000) : most_(most) {}

  /// Those for which there is no room share one, called `other`.
  std::shared_ptr<Device> find(std::string_view peer, TimePoint now);

  /// Notes what a notification of `device` announces or ends. Returns the description of its subscription, or
  /// nothing if that is not known.
  std::string follow_subscription(Device& device, const notif::Notification& notification,
                                  std::uint32_t publisher_id = 0);

  void add_metrics(MetricsPage& page, TimePoint now, WallTime wall_time) const;

 private:
  void forget_silent(TimePoint now);

  const std::size_t most_;
  const std::shared_ptr<Device> other_ = std::make_shared<Device>();
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Device>, std::less<>> by_peer_;
  TimePoint next_sweep_;
  std::size_t subscription_bytes_ = 0;
};

}  // namespace hello::server
