#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>
#include <vector>

#include "support/hello_server.hpp"

namespace hello::e2e {

inline const std::string kEventTime = "2024-02-01T12:00:00.50+01:00";

/// A notification whose event, `alarm`, holds `id` and `text`. `encoding` is json, xml or cbor.
std::string notification(std::uint64_t id, const std::string& encoding = "json",
                         const std::string& text = "x");

/// Posts with curl, as `application/` and then `encoding`.
CurlResponse relay(const HelloServer& server, const std::string& body, const std::string& encoding = "json",
                   const Arguments& options = {});

/// Throws unless `lines` is whole lines of JSON.
std::vector<nlohmann::json> parse_records(std::string_view lines);

/// The ids of the stored notifications that `notification` made.
std::multiset<std::uint64_t> stored_ids(std::string_view lines);

/// Connections that post numbered notifications in all three encodings over plain HTTP/1.1, and note which
/// were acknowledged. They share no code with `performance`.
class Publishers {
 public:
  Publishers() = default;
  Publishers(const Publishers&) = delete;
  Publishers& operator=(const Publishers&) = delete;
  ~Publishers() { stop(); }

  /// Each posts until its connection ends or `stop` is called.
  void start(const HelloServer& server, int connections);
  void stop();

  /// Whether that many more are acknowledged in good time.
  bool get_acknowledged(std::size_t more);

  std::set<std::uint64_t> acknowledged() const;
  /// Answers that were 503 with Retry-After.
  std::size_t deferred() const { return deferred_; }

 private:
  void publish(RawSocket socket);

  std::atomic<std::uint64_t> next_id_ = 1;
  std::atomic<std::size_t> count_ = 0;
  std::atomic<std::size_t> deferred_ = 0;
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;
  std::set<std::uint64_t> acknowledged_;
  std::vector<std::jthread> threads_;
};

}  // namespace hello::e2e
