#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "http/server/exchange.hpp"

namespace hello::server {

struct LoggedRequest {
  WallTime received_at;
  std::string peer;
  std::string method;
  std::string path;
  std::string query;
  http::Headers headers;
  std::string body;  ///< Its first `RequestLog::kLongestBody` bytes.
  std::uint64_t body_size = 0;
};

/// The latest requests that a server received, so that a test can check what its client sent. Any thread may
/// call any method.
class RequestLog {
 public:
  static constexpr std::size_t kMostRequests = 1000;
  static constexpr std::size_t kMostBytes = 8 * kMiB;
  static constexpr std::size_t kLongestBody = 64 * kKiB;

  struct Contents {
    std::vector<std::shared_ptr<const LoggedRequest>> requests;  ///< Oldest first.
    std::uint64_t total = 0;  ///< Since the last `clear`, with those that are no longer kept.
  };

  /// With `hides_authorization`, that field's value is not kept, so one user cannot read another's password.
  explicit RequestLog(bool hides_authorization) : hides_authorization_(hides_authorization) {}

  void add(const http::Request& request, const std::string& peer);
  Contents contents() const;
  void clear();

 private:
  const bool hides_authorization_;
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<const LoggedRequest>> requests_;
  std::size_t bytes_ = 0;
  std::uint64_t total_ = 0;
};

}  // namespace hello::server
