#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/origins.hpp"
#include "engine/shard.hpp"
#include "engine/user.hpp"
#include "http/client/target.hpp"
#include "notif/media_type.hpp"
#include "results/result.hpp"

// What to send, and how to check the answer. Nothing here knows when, or over which protocol.

namespace hello::load {

class ChatBodies;

struct RunSettings;

/// What a workload's users need of a run, whatever its settings.
struct UserTraits {
  bool keeps_cookies = false;
  bool follows_redirects = false;
  bool has_rounds = false;  ///< They send several steps in order.
  bool has_setup = false;
  Duration longest_think{};  ///< The longest mean pause after a step.
  /// If they send to other origins than the target: `WorkloadSettings::origins`, with those added.
  const Origins* origins = nullptr;
};

/// A kind of traffic, which makes the users that send it. All threads share it, and it outlives its users.
class Workload {
 public:
  virtual ~Workload() = default;

  /// No other user of the job has the same `index`, in any thread or shard.
  virtual std::unique_ptr<User> make_user(std::uint64_t index) const = 0;

  // For a workload that keeps state for each of the run's threads, which count from 0 in each process.
  virtual std::unique_ptr<User> make_user_on_thread(std::uint32_t /*thread*/, std::uint64_t index) const {
    return make_user(index);
  }
  virtual http::Target target_of_thread(std::uint32_t /*thread*/, const http::Target& target) const {
    return target;
  }

  /// Called before each run of a plan. It may raise `in_flight`.
  virtual void begin_run(RunSettings& /*settings*/) const {}
  /// Called once, with the result of a plan's last run, before that is judged.
  virtual void conclude(stats::Result& /*result*/) const {}

  virtual UserTraits user_traits() const { return {}; }
  virtual bool checks_body() const = 0;

  enum class Steps {
    kFew,         ///< Those of `step_names`, if any. Each gets its own histograms.
    kMany,        ///< Those of `step_names`, too many for that. No two have the same name.
    kNamedInRun,  ///< Users name them in `PreparedRequest::step_name`.
  };
  virtual Steps steps() const { return Steps::kFew; }
  virtual std::vector<std::string> step_names() const { return {}; }
  /// Whether every round has this step, so that a run which never sent it left it untested.
  virtual bool is_in_every_round(std::size_t /*step*/) const { return false; }
  /// Whether each user sends this step only at its start, which a warm-up may cover.
  virtual bool is_in_setup(std::size_t /*step*/) const { return false; }

  /// After a run: what its users met that the figures do not show. The next run starts afresh.
  virtual std::vector<stats::Warning> take_warnings() const { return {}; }

  /// Adds what the workload itself settled, such as an encoding that it discovered, to the result's settings.
  virtual void describe(stats::Config& /*config*/) const {}
};

/// The least that a job will ask of its workload, over all shards. 0 is for what is not known before the run.
struct Demand {
  std::uint64_t users = 0;
  std::uint64_t requests = 0;
};

/// A wrk script, and what it needs to know of the run.
struct ScriptSettings {
  std::string file;
  std::string text;
  std::vector<std::string> arguments;
  std::uint32_t threads = 1;         ///< In this process.
  std::vector<std::string> secrets;  ///< Struck out of the script's errors.
  /// Whether its requests go out as it wrote them. Otherwise they are taken apart and written anew.
  bool sends_raw_bytes = true;
  bool has_transcript = false;  ///< So even a raw request needs its headers listed.
};

class TargetList;

struct WorkloadSettings {
  std::string name = "echo";
  std::optional<std::uint64_t> payload_size;
  std::optional<notif::Encoding> encoding;  ///< For `publish`. Empty to ask the server.
  std::string grpc_method;                  ///< For `grpc`, like `package.Service/Method`.
  std::optional<std::string>
      protoset;  ///< For `grpc`, the bytes of a descriptor set. Empty to ask the server.
  std::uint64_t seed = 1;
  Shard shard;
  Demand demand;
  std::optional<Origins> origins;  ///< The target and those of `--allow_origin`.
  std::string scenario_file;       ///< If not empty, this is the workload.
  std::optional<std::string>
      scenario_text;  ///< That file's text, if it has been read. A pipe can be read only once.
  std::optional<ScriptSettings> script;       ///< If set, this is the workload.
  std::shared_ptr<const TargetList> targets;  ///< If not null, this is the workload.

  std::string method;  ///< Empty for the workload's own.
  http::Headers headers;
  http::BodyFraming framing = http::BodyFraming::kUsual;
  std::optional<std::string> body;
  std::string body_file;  ///< Where the body came from, if from a file.

  StatusSet expected_statuses;
  std::string expected_text;
  std::optional<std::string> expected_body;
  std::optional<std::uint64_t> expected_messages;  ///< In each stream.

  std::shared_ptr<const ChatBodies> chat_bodies;
};

/// The names that `--workload` takes.
std::vector<std::string_view> workload_names();

/// One of those names, typed in any letter case, or empty for empty text. Throws a UsageError.
std::string parse_workload(std::string_view text);

/// Throws a UsageError for settings that the workload cannot use, or a StartError if it must ask the server
/// first and cannot.
std::unique_ptr<Workload> make_workload(const WorkloadSettings& settings, const http::Target& target);

/// The request that the settings describe, without a body. The user's method and headers win over the
/// arguments.
http::ClientRequest base_request(const WorkloadSettings& settings, const http::Url& url,
                                 std::string_view method, std::string_view content_type);

}  // namespace hello::load
