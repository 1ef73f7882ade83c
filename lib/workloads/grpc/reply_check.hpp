#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "grpc/framing.hpp"
#include "workloads/grpc/method.hpp"
#include "workloads/http/response_check.hpp"

namespace hello::load::grpc {

/// A larger reply fails its call. Each call in flight may hold this much.
inline constexpr std::size_t kLargestReply = 16 * 1024 * 1024;

/// Some servers compress their replies unasked.
struct ReplyReader : http::grpc::MessageReader {
  explicit ReplyReader(std::uint64_t largest = kLargestReply)
      : MessageReader(largest, Compressed::kInflate) {}
};

/// What a complete response must have besides its messages: gRPC's type, and a `grpc-status`. `ResponseCheck`
/// has already failed one that is not 0. The response's headers must have been kept.
std::optional<CheckFailure> check_fields(const ResponseCheck& response);

CheckFailure framing_failure(const http::grpc::FramingError& error);

/// Judges one user's replies. Decoding is slow, so it remembers the last that was valid, and takes the same
/// bytes as valid again.
class ReplyCheck {
 public:
  /// Both outlive it. Each reply's JSON must hold all of `texts`.
  ReplyCheck(const Method& method, const std::vector<std::string>& texts) : method_(method), texts_(texts) {}

  /// `expected` is a message that the reply must equal, or null. It outlives this check.
  std::optional<CheckFailure> check(std::string_view reply, const std::string* expected) {
    if (has_valid_ && expected == last_expected_ && reply == last_valid_) return std::nullopt;
    return decode_and_check(reply, expected);
  }

  /// The reply for a reader of the report.
  std::string shown(std::string_view reply) const;

  /// The checks of a call, and the last reply that met them, as JSON.
  StepAccount account(bool expects_equal) const;

 private:
  std::optional<CheckFailure> decode_and_check(std::string_view reply, const std::string* expected);

  const Method& method_;
  const std::vector<std::string>& texts_;
  bool has_valid_ = false;
  std::string last_valid_;
  const std::string* last_expected_ = nullptr;
};

}  // namespace hello::load::grpc
