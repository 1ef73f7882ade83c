#pragma once

#include "load/workload.hpp"
#include "load/workloads/scenario/capture.hpp"
#include "load/workloads/scenario/values.hpp"

namespace hello::load::scenario {

struct HeaderTemplate {
  std::string name;
  Template value;
};

struct Step {
  std::string name;
  std::uint64_t weight = 1;

  std::string method;
  Template target;
  std::vector<HeaderTemplate> headers;
  Template body;

  /// One, or one for each row of the table `status_source`.
  std::vector<StatusSet> statuses;
  std::optional<std::size_t> status_source;
  std::vector<HeaderTemplate> expected_headers;
  std::optional<Template> expected_body;
  Template expected_text;
  bool checks_body = false;

  std::vector<Capture> captures;
  std::set<std::size_t> needs;  ///< The captured slots that it uses.
  bool is_fixed = true;         ///< It uses no values at all.
};

struct Scenario {
  bool is_mix = false;
  std::vector<Source> sources;
  std::vector<Slot> slots;
  std::vector<Step> steps;
};

/// `text` is UTF-8. Every step gets the headers of `common` that it does not set, and its target as a prefix.
/// Throws a UsageError that names the place and the fix.
Scenario read_scenario(std::string_view text, const http::ClientRequest& common);

/// Of `settings`, only the seed counts.
std::unique_ptr<Workload> play(Scenario scenario, const WorkloadSettings& settings);

/// Reads and plays `settings.scenario_file`.
std::unique_ptr<Workload> make_scenario_workload(const WorkloadSettings& settings,
                                                 const http::Target& target);

}  // namespace hello::load::scenario
