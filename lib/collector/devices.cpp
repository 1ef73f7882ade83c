#include "collector/devices.hpp"

#include <utility>
#include <vector>

#include "notif/subscription.hpp"

namespace hello::server {
namespace {

std::size_t size_in_memory(const std::string& description) {
  return description.size() + 100;
}

}  // namespace

std::shared_ptr<Device> Devices::find(std::string_view peer, TimePoint now) {
  const std::lock_guard lock(mutex_);
  if (const auto found = by_peer_.find(peer); found != by_peer_.end()) return found->second;
  if (by_peer_.size() >= most_ && now >= next_sweep_) forget_silent(now);
  if (by_peer_.size() >= most_) return other_;
  auto device = std::make_shared<Device>();
  device->last_heard = now;
  return by_peer_[std::string(peer)] = std::move(device);
}

void Devices::forget_silent(TimePoint now) {
  next_sweep_ = now + std::chrono::minutes(1);
  std::erase_if(by_peer_, [&](const auto& entry) {
    const std::shared_ptr<Device>& device = entry.second;
    if (device.use_count() > 1 || now - device->last_heard.load() < kLongSilence) return false;
    for (const auto& [id, description] : device->subscriptions)
      subscription_bytes_ -= size_in_memory(description);
    return true;
  });
}

std::string Devices::follow_subscription(Device& device, const notif::Notification& notification,
                                         std::uint32_t publisher_id) {
  if (!notification.subscription_id || &device == other_.get()) return {};
  const bool is_announcement = notif::announces_subscription(notification);
  std::string description = is_announcement ? notif::describe_subscription(notification) : "";

  const std::lock_guard lock(mutex_);
  const std::pair key(*notification.subscription_id, publisher_id);
  auto known = device.subscriptions.find(key);
  // A line card sends the updates of a subscription that the device's main publisher has announced.
  if (known == device.subscriptions.end() && !is_announcement)
    known = device.subscriptions.lower_bound({key.first, 0});
  if (known != device.subscriptions.end() && known->first.first == key.first) {
    if (!is_announcement) description = known->second;
    if (is_announcement || notif::ends_subscription(notification)) {
      subscription_bytes_ -= size_in_memory(known->second);
      device.subscriptions.erase(known);
    }
  }
  if (is_announcement && device.subscriptions.size() < kMostSubscriptions &&
      subscription_bytes_ + size_in_memory(description) <= kMostSubscriptionBytes) {
    subscription_bytes_ += size_in_memory(description);
    device.subscriptions[key] = description;
  }
  return description;
}

void Devices::add_metrics(MetricsPage& page, TimePoint now, WallTime wall_time) const {
  std::vector<std::pair<std::string, std::shared_ptr<Device>>> devices;
  {
    const std::lock_guard lock(mutex_);
    devices.assign(by_peer_.begin(), by_peer_.end());
  }
  if (other_->notifications + other_->missed != 0) devices.emplace_back("other", other_);
  for (auto& [name, device] : devices) name = MetricsPage::label("peer", name);

  const auto add = [&](std::string_view name, std::string_view help, const auto& value_of) {
    page.metric(name, help);
    for (const auto& [label, device] : devices) page.sample(value_of(*device), label);
  };
  add("hello_device_notifications_total", "Notifications from each device.",
      [](const Device& device) { return device.notifications.load(); });
  add("hello_device_invalid_total", "Those that were marked, or refused for a fault of their own.",
      [](const Device& device) { return device.invalid.load(); });
  add("hello_device_unavailable_total", "Those that were not stored, since the sink was full or failing.",
      [](const Device& device) { return device.unavailable.load(); });
  add("hello_device_missed_total", "Its UDP-Notif messages that never came, or lacked segments.",
      [](const Device& device) { return device.missed.load(); });
  add("hello_device_last_heard_timestamp_seconds", "When its last notification came.",
      [&](const Device& device) {
        const auto since_epoch = wall_time.time_since_epoch() - (now - device.last_heard.load());
        return std::chrono::round<std::chrono::seconds>(since_epoch).count();
      });
}

}  // namespace hello::server
