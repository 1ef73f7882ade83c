#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "http/client/call.hpp"
#include "http/client/target.hpp"
#include "load/response_check.hpp"
#include "notif/media_type.hpp"
#include "stats/result.hpp"

// What to send, and how to check the answer. Nothing here knows when, or over which protocol.

namespace hello::load {

/// One request and what must come back. Both stay untouched until the conversation's next turn.
struct Turn {
  const http::ClientRequest* request = nullptr;
  const Expectation* expectation = nullptr;
  std::size_t step = 0;  ///< Among the workload's `step_names`, if it has any.
};

/// A failure that a conversation found in a response that met its expectation.
struct Objection {
  std::string_view cause;  ///< Text that lives for good.
  Mismatch mismatch;
};

/// A series of requests, one at a time. There is one for each request that can be in flight, used by one
/// thread.
class Conversation {
 public:
  virtual ~Conversation() = default;

  /// `number` counts from 0, and no other request of the job has it, in any thread or shard.
  virtual Turn next(std::uint64_t number) = 0;

  /// Called when the response has met the expectation. So `next` without this call means that the turn
  /// failed.
  virtual std::optional<Objection> conclude(const ResponseCheck& /*response*/) { return std::nullopt; }

  /// Values of its own that must not appear in a report.
  virtual std::vector<std::string> secrets() const { return {}; }
};

/// Shared by all threads, and outlives its conversations.
class Workload {
 public:
  virtual ~Workload() = default;

  /// `lane` tells conversations apart, across threads and shards.
  virtual std::unique_ptr<Conversation> start_conversation(std::uint64_t lane) const = 0;

  virtual bool checks_body() const = 0;
  virtual std::vector<std::string> step_names() const { return {}; }

  /// Adds what the workload itself settled, such as an encoding that it discovered, to the result's settings.
  virtual void describe(stats::Config& /*config*/) const {}
};

struct WorkloadSettings {
  std::string name = "echo";
  std::optional<std::uint64_t> payload_size;
  std::optional<notif::Encoding> encoding;  ///< For `publish`. Empty to ask the server.
  std::uint64_t seed = 1;
  std::string scenario_file;  ///< If not empty, this is the workload.

  std::string method;  ///< Empty for the workload's own.
  http::Headers headers;
  std::optional<std::string> body;
  std::string body_file;  ///< Where the body came from, if from a file.

  StatusSet expected_statuses;
  std::string expected_text;
  std::optional<std::string> expected_body;
};

/// Throws a UsageError for settings that the workload cannot use, or a StartError if it must ask the server
/// first and cannot.
std::unique_ptr<Workload> make_workload(const WorkloadSettings& settings, const http::Target& target);

/// The request that the settings describe, without a body. The user's method and headers win over the
/// arguments.
http::ClientRequest base_request(const WorkloadSettings& settings, const http::Url& url,
                                 std::string_view method, std::string_view content_type);

}  // namespace hello::load
