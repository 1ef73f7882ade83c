#pragma once

#include <list>
#include <map>
#include <utility>

namespace hello::server::udp_notif {

/// A map that knows its oldest entry. It is a tree because senders choose the keys, and could make hashes
/// collide.
template <typename Key, typename Value>
class AgingMap {
 public:
  using Entry = std::pair<const Key, Value>;

  bool empty() const { return entries_.empty(); }
  std::size_t size() const { return entries_.size(); }
  const Entry& oldest() const { return entries_.front(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

  /// Null if there is none.
  Value* find(const Key& key) {
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : &found->second->second;
  }

  /// Makes the key's entry the newest, and first adds one if there is none.
  Value& renew(const Key& key) {
    const auto [found, is_new] = index_.try_emplace(key);
    if (is_new) {
      found->second = entries_.emplace(entries_.end(), key, Value());
    } else {
      entries_.splice(entries_.end(), entries_, found->second);
    }
    return found->second->second;
  }

  /// Removes an entry, which must be there. `key` may be the entry's own.
  Value take(const Key& key) {
    const auto entry = index_.extract(key).mapped();
    Value value = std::move(entry->second);
    entries_.erase(entry);
    return value;
  }

 private:
  std::list<Entry> entries_;
  std::map<Key, typename std::list<Entry>::iterator> index_;
};

}  // namespace hello::server::udp_notif
