#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "base/units.hpp"

namespace hello::sink {

enum class Outcome : std::uint8_t {
  kPending,
  kStored,
  kQueueFull,
  kUnavailable,  ///< `Status::problem` says why. After a time-out, the record may be stored all the same.
  kTooLarge,
};

class Listener;

/// Follows one record through a sink. The submitter owns it, and keeps it until it comes back settled.
struct Ticket {
  Listener* listener = nullptr;
  Outcome outcome = Outcome::kPending;
};

class Listener {
 public:
  /// Called on a thread of the sink, once for all of this listener's tickets in a batch. Must not block.
  virtual void on_settled(std::span<Ticket* const> tickets) = 0;

 protected:
  ~Listener() = default;
};

struct Status {
  std::string problem;  ///< Empty while the sink works. One line with no secret in it.
  std::uint64_t queued_records = 0;
};

/// Where accepted notifications go. Any thread may call any method.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Copies a record, which has no line end in it, and never waits for storage. On kPending the ticket comes
  /// back exactly once; any other outcome is final and leaves the ticket alone.
  virtual Outcome submit(std::string_view key, std::string_view record, Ticket& ticket) = 0;

  /// Call this after a burst of `submit`, so that the whole burst can share one write.
  virtual void commit() {}

  /// Soon after this, records go to the file that has the configured name now.
  virtual void reopen() {}

  virtual Status status() const = 0;

  /// `close` will follow, so start no slow housekeeping that it would have to wait for.
  virtual void expect_close() {}

  /// Stores what it can until `deadline` and fails the rest. Afterwards no listener is called, and `submit`
  /// refuses. The destructor closes without waiting.
  virtual void close(TimePoint deadline) = 0;
};

enum class Kind : std::uint8_t { kDiscard, kStdout, kFile, kKafka };

struct Settings {
  Kind kind = Kind::kDiscard;
  std::string path;
  std::string brokers;
  std::string topic;
  std::string kafka_properties_file;

  /// Bytes of records that may wait. A file or standard output takes one larger record when idle.
  std::size_t max_queued_size = 64 * kMiB;
  /// How long a write or a delivery may take before its records are failed.
  Duration timeout = std::chrono::seconds(5);
};

/// Reads `discard`, `stdout`, `file:PATH` or `kafka:BROKERS/TOPIC`. Throws a UsageError.
Settings parse_sink(std::string_view text);

/// Null for kDiscard, for which no record need be made. Throws a UsageError for bad settings, and a
/// StartError if the file is in use. A broker that is down is no error.
std::unique_ptr<Sink> open_sink(const Settings& settings);

}  // namespace hello::sink
