#pragma once

#include <memory>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/input_digest.hpp"
#include "engine/workload.hpp"
#include "workloads/http/request_basis.hpp"

namespace hello::load {

/// The least that a job will ask of its workload, over all shards. 0 is for what is not known before the run.
struct Demand {
  std::uint64_t users = 0;
  std::uint64_t requests = 0;
};

/// What a workload is made from, and what it may change about its run. It lasts only while the run is
/// planned.
struct Planning {
  /// How much of the target the arguments spell out. What they leave open is the workload's to choose.
  enum class Named { kNothing, kServer, kUrl, kUrlWithPath };

  const CommandLine& arguments;
  const RunSettings& run;
  const LoadSettings& load;
  http::ClientSettings& client;  ///< Its URL will be that of `basis`.
  stats::Config& config;
  InputDigest& digest;  ///< For whatever is sent or checked that `config` does not show.
  RequestBasis basis;
  Named named = Named::kNothing;
  std::vector<std::string> words;  ///< The arguments after the URL.
  Demand demand;

  // What a pasted Content-Length and :path are checked against.
  std::optional<std::uint64_t> body_size;  ///< If every request's is the same.
  bool keeps_path = false;                 ///< Every request goes to the URL as it stands.

  /// Makes this the target, where the arguments name none.
  void aim_at(const http::Url& url);
  /// Call it for each header that a request has besides those of `basis`. Throws a UsageError.
  void note_header(std::string_view name, std::string_view value);
};

/// A row in the table of workloads.
struct WorkloadKind {
  std::string_view name;
  /// Reads files, but touches no network. Throws a UsageError.
  std::unique_ptr<Workload> (*make)(Planning& planning);
  /// The flags that it takes, besides those of every run. Another workload's are refused.
  std::vector<Option> options;
  /// Those of them that choose this workload.
  std::vector<Option> chosen_by;
  bool needs_file = false;       ///< `--workload` cannot name it.
  bool runs_users_code = false;  ///< That code takes the words after the URL, and may print.
  /// For how long `performance try` lets one round go on. Empty for `--timeout`.
  std::optional<Duration> longest_trial;
};

template <typename Made>
std::unique_ptr<Workload> make_workload(Planning& planning) {
  return std::make_unique<Made>(planning);
}

}  // namespace hello::load
