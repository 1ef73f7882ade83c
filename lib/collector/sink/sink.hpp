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

/// Follows one record through a sink. The submitter owns it, and keeps it until the sink has
/// settled it: set its outcome and passed it to the listener.
struct Ticket {
  Listener* listener = nullptr;
  Outcome outcome = Outcome::kPending;
  /// In a file, a spool or standard output, the record waits out failures until the sink closes.
  bool is_patient = false;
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

  /// Has the sink open its file again by name, as after log rotation. It does not wait for that.
  virtual void reopen() {}

  virtual Status status() const = 0;

  /// Announces `close`, so that the sink starts no slow work, such as a probe, that would delay it.
  virtual void expect_close() {}

  /// Stores what it can until `deadline` and fails the rest. Afterwards no listener is called, and `submit`
  /// refuses. The destructor closes without waiting.
  virtual void close(TimePoint deadline) = 0;
};

struct Settings {
  std::string type = "discard";  ///< A `SinkType`'s name.
  std::string target;            ///< What follows the colon in `--sink`.
  std::string kafka_properties_file;

  /// Bytes of records that may wait. A file or standard output takes one larger record when idle.
  std::size_t max_queued_size = 64 * kMiB;
  /// How long a write or a delivery may take before its records are failed.
  Duration timeout = std::chrono::seconds(5);
  /// For Kafka behind a spool: a delivery has no time limit, since giving one up could let a later one
  /// overtake it.
  bool drains_spool = false;
};

/// One form of `--sink`. Each is defined in its own file, and listed in the table of sink.cpp.
struct SinkType {
  std::string_view name;
  std::string_view target_syntax;  ///< Such as `PATH`. Empty if the sink takes no target.
  void (*check_target)(std::string_view target) = nullptr;  ///< Optional. Throws a UsageError.
  std::unique_ptr<Sink> (*open)(const Settings& settings) = nullptr;
};

/// Every form of `--sink` as a phrase: `discard, stdout, file:PATH or ...`.
std::string sink_syntaxes();

/// Reads the value of `--sink`. Throws a UsageError.
Settings parse_sink(std::string_view text);

/// Null for `discard`, for which no record need be made. Throws a UsageError for bad settings, and a
/// StartError if the file is in use. A broker that is down is no error.
std::unique_ptr<Sink> open_sink(const Settings& settings);

}  // namespace hello::sink
