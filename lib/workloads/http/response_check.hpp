#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/body.hpp"
#include "http/headers.hpp"

namespace hello::load {

class StatusSet {
 public:
  /// Any 2xx.
  StatusSet();
  /// `200`, `2xx` or `200,204,4xx`. Throws a UsageError.
  explicit StatusSet(std::string_view text);
  /// For a protocol whose answers have no status, which its codec gives as 0.
  static StatusSet none();

  bool contains(int status) const { return status >= 0 && status < 600 && members_[status]; }
  const std::string& text() const { return text_; }

 private:
  std::bitset<600> members_;
  std::string text_;
};

struct HeaderExpectation {
  std::string name;
  /// A field of that name must have this value, in any letter case. Parameters after a `;` count only if this
  /// has any.
  std::string value;
};

/// What makes a response valid.
struct Expectation {
  StatusSet statuses;
  std::vector<HeaderExpectation> headers;
  std::optional<http::Body> body;          ///< Exactly this.
  std::vector<std::string> body_contains;  ///< Each of these. At most `kMostTexts`, and none empty.
  static constexpr std::size_t kMostTexts = 64;

  // For a user that looks at the response itself.
  std::size_t keep_body = 0;  ///< Up to this many bytes.
  bool keep_headers = false;
};

/// Why a request failed.
struct Mismatch {
  std::string expected;
  std::string got;
};

/// A fault that a user's own check found in a response.
struct CheckFailure {
  std::string_view cause;  ///< Must be a string literal, or live as long.
  Mismatch mismatch;
  /// Where in the body, such as a JSON pointer. It comes from the user's file, so no secret is struck out of
  /// it.
  std::string_view place;
};

/// What a user did with its last response, in words, for `performance try`.
struct StepAccount {
  std::vector<std::string> checks;  ///< Besides those of the expectation.
  std::vector<std::string> captures;
  std::vector<std::string> secrets;  ///< Not to be shown, in this step or any other.
  bool asks_again = false;
};

/// Checks responses piece by piece, one after another, in bounded memory and with no allocation once it is
/// warm.
class ResponseCheck {
 public:
  /// `expectation` stays untouched until the verdict.
  void begin(const Expectation& expectation);
  void on_status(int status);
  /// A field of the header or of the trailers.
  void on_field(std::string_view name, std::string_view value) {
    if (wants_fields_ || may_be_always_kept(name)) note_field(name, value);
  }
  void on_body(std::string_view piece);

  /// Once the response is complete: `status`, `grpc_status`, `header_mismatch`, `body_mismatch`, or empty if
  /// it is valid.
  std::string_view verdict() const;
  /// For a verdict that is not empty. The texts hold the peer's raw bytes.
  Mismatch explain() const;

  int status() const { return status_; }
  bool has_expected_status() const { return expected_->statuses.contains(status_); }
  std::uint64_t body_size() const { return body_size_; }
  const http::Headers& kept_headers() const { return headers_; }
  /// Whole, unless `body_size` is larger.
  std::string_view kept_body() const { return kept_; }

 private:
  // These fields fail a response or explain a failure, whatever is expected.
  static constexpr std::string_view kGrpcStatus = "grpc-status";
  static constexpr std::string_view kGrpcMessage = "grpc-message";
  static constexpr std::string_view kLocation = "location";
  static constexpr std::string_view kContentEncoding = "content-encoding";

  /// A test that is cheap enough for every field of every response.
  static bool may_be_always_kept(std::string_view name) {
    return name.size() >= kLocation.size() &&
           (name.size() == kContentEncoding.size() || (name[0] | ' ') == 'g' || (name[0] | ' ') == 'l');
  }

  std::optional<std::string_view> grpc_error() const;
  Mismatch explain_status() const;
  std::string compression_note() const;
  void note_field(std::string_view name, std::string_view value);
  void compare(std::string_view piece);
  void search(std::string_view piece);
  const HeaderExpectation* unmet_header() const;

  const Expectation* expected_ = nullptr;
  int status_ = 0;
  bool wants_fields_ = false;
  std::uint64_t unfound_ = 0;  ///< A bit for each of `body_contains`.
  std::uint64_t body_size_ = 0;
  std::size_t keep_ = 0;
  std::optional<std::uint64_t> first_difference_;
  std::string difference_;  ///< What came from there on.
  std::string overlap_;     ///< The end of the last piece, for a match that spans two.
  std::string kept_;
  http::Headers headers_;
};

}  // namespace hello::load
