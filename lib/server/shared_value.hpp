#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace hello::server {

/// A value that any thread may change now and then, and that event loops read for each request without a
/// lock. Once `change` has returned, every later `Reader::refresh` sees the change.
template <typename Value>
class SharedValue {
 public:
  /// One thread's view of the value.
  class Reader {
   public:
    explicit Reader(const SharedValue& shared) : shared_(shared) {}

    /// Takes the latest value. Returns whether it is another than before, as it is the first time.
    bool refresh() {
      const std::uint64_t latest = shared_.version_.load(std::memory_order_acquire);
      if (latest == version_) return false;
      version_ = latest;
      value_ = shared_.get();
      return true;
    }

    /// As of the last `refresh`.
    const Value& value() const { return *value_; }

   private:
    const SharedValue& shared_;
    std::uint64_t version_ = 0;
    std::shared_ptr<const Value> value_;
  };

  explicit SharedValue(Value value = {}) : value_(std::make_shared<const Value>(std::move(value))) {}

  std::shared_ptr<const Value> get() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

  /// Has `edit` change a copy, which then replaces the value. If `edit` throws, nothing changes.
  template <typename Edit>
  void change(const Edit& edit) {
    const std::lock_guard lock(mutex_);
    auto changed = std::make_shared<Value>(*value_);
    edit(*changed);
    value_ = std::move(changed);
    version_.fetch_add(1, std::memory_order_release);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Value> value_;
  std::atomic<std::uint64_t> version_ = 1;
};

}  // namespace hello::server
