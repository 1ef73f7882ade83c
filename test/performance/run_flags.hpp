#pragma once

#include "cli/command_line.hpp"
#include "generator/plan.hpp"

// The flags of one run, read into the options of a plan. Every function throws a UsageError that names the
// flag.

namespace hello::performance {

/// Touches no network. Prints the plan's warnings on standard error. `adjust` may change the options first.
load::Plan read_plan(const CommandLine& command_line, void (*adjust)(load::Options&) = nullptr);

std::map<char, std::string_view> run_short_flags();

/// The value of each `--threshold`. Warns on standard error of an empty one.
std::vector<std::string> threshold_lists(const CommandLine& command_line);

// Its parts, each with its own flags.
FlagGroup target_flag_group();
FlagGroup tls_flag_group();
void read_target(const CommandLine& command_line, load::Options& options);

FlagGroup request_flag_group();
void read_request(const CommandLine& command_line, load::Options& options);

FlagGroup user_flag_group();
void read_users(const CommandLine& command_line, load::Options& options);

FlagGroup websocket_flag_group();
void read_websocket(const CommandLine& command_line, load::Options& options);

FlagGroup load_flag_group();
FlagGroup setting_flag_group();
void read_load(const CommandLine& command_line, load::Options& options);

inline auto count_within(load::Bounds bounds) {
  return count_between(bounds.least, bounds.most);
}

}  // namespace hello::performance

// A flag's value, as it stands or parsed. It is empty if `command_line` does not give the flag.
#define IF_GIVEN(name) (command_line.given(#name) ? std::optional(FLAGS_##name) : std::nullopt)
#define PARSE_IF_GIVEN(name, parser) \
  (command_line.given(#name) ? std::optional(PARSE_FLAG(name, parser)) : std::nullopt)
