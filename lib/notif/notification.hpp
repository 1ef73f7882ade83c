#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace hello::notif {

/// How many objects, arrays or elements may enclose one another.
inline constexpr int kMaxNesting = 128;

/// How many XML elements and attributes, or CBOR keys that are SIDs, a body may have. Each can take far more
/// memory than its few bytes.
inline constexpr std::size_t kMaxNodes = 1'000'000;

/// Why a body is not accepted. The message is one line, in which the peer's text has been made printable.
class Refusal : public std::runtime_error {
 public:
  /// kUnavailable is no fault of the body: memory or modules are missing, or the server is stopping.
  enum class Kind : std::uint8_t { kInvalid, kTooLarge, kUnsupported, kUnavailable };

  explicit Refusal(const std::string& message, Kind kind = Kind::kInvalid)
      : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// What a reader does besides checking that the body is well formed.
struct Wanted {
  bool envelope = true;  ///< Check the envelope, and fill in the time and the event's name.
  bool payload = false;  ///< Fill in `payload`.
  /// A missing envelope or a wrong time is only noted in `invalid`.
  bool is_lenient = false;
};

/// What was read from one body. All text is UTF-8.
struct Notification {
  std::string event_time;    ///< Empty if the event came without an envelope.
  std::string event;         ///< Without module or prefix. For an unknown SID, the number.
  std::string event_module;  ///< Empty if the event names none.
  std::string payload;       ///< The whole body as minified JSON. Empty if it is not well formed.
  std::string invalid;       ///< What is wrong with it, if it is kept all the same.

  // What the envelope and a subscription's event say, if they do.
  std::string hostname;
  std::optional<std::uint64_t> sequence_number;
  std::optional<std::uint64_t> subscription_id;
};

}  // namespace hello::notif
