#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/result.hpp"
#include "study/shaped_link.hpp"

namespace hello::study {

inline constexpr std::size_t kMostRuns = 10'000;

struct Flag {
  std::string name;
  std::string value;
};
using Flags = std::vector<Flag>;

/// The last value given for `name`.
std::optional<std::string> value_of(const Flags& flags, std::string_view name);

/// Each as `--name=value`. The flags for all groups come first, and then each `--group` with its own.
std::vector<std::string> as_arguments(const Flags& flags);

struct Variation {
  std::string name;  ///< A flag of a run or of the link, or `server.` and a flag of hello.
  std::vector<std::string> values;
};

/// Reads `FLAG=V1,V2`, in which `\,` is a comma. Throws a UsageError.
Variation parse_variation(std::string_view text);

struct ServerCommand {
  std::string name;
  std::string command;  ///< For the shell, with `{address}`, `{port}`, `{cert}` and `{key}`.
};

/// Reads `NAME=COMMAND`. Throws a UsageError.
ServerCommand parse_server_command(std::string_view text);

/// What the user asked for.
struct Study {
  Flags flags;  ///< Of every run and its link. A URL is the flag `url`, and a group's flag is GROUP.FLAG.
  std::vector<Variation> variations;
  std::vector<ServerCommand> servers;
  std::uint32_t repeats = 1;
  /// For each point of the grid, the settings `content_digest` and `hidden_digest` of its plan, leaving out
  /// `--user` and `--header`.
  std::vector<std::string> content_digests;
  std::vector<std::string> hidden_digests;
};

/// One run. Unless it has a target of its own, the study starts a server for it: `server`, or else hello.
struct PlannedRun {
  stats::StudyPlace place;  ///< With no secrets.
  Flags flags;              ///< For `performance`.
  bool has_own_target = false;
  std::string path;  ///< On the server that is started. Empty if no URL was given.
  bool tls = false;
  std::optional<ServerCommand> server;
  Flags hello_flags;
  std::optional<LinkShape> link;
};

/// The full grid, once for each repeat, with the last variation changing fastest and the servers faster
/// still, so that what is compared runs close together in time. Throws a UsageError.
std::vector<PlannedRun> plan_runs(const Study& study);

}  // namespace hello::study
