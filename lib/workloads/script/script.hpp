#pragma once

#include "base/errors.hpp"
#include "workloads/common/kind.hpp"
#include "workloads/lua/program.hpp"
#include "workloads/script/usage.hpp"

// wrk's Lua scripts as a workload. A build without LuaJIT has only the flags.

namespace hello::load::script {

using namespace lua;

/// A script, and what it needs to know of the run.
struct ScriptSettings {
  Source source;
  std::vector<std::string> arguments;
  std::uint32_t threads = 1;  ///< In this process.
  Shard shard;
  RequestBasis basis;
  std::optional<std::string> body;
  /// Whether its requests go out as it wrote them. Otherwise they are taken apart and written anew.
  bool sends_raw_bytes = true;
};

/// It runs none of the script before the workload gets ready.
std::unique_ptr<Workload> make_script_workload(Planning& planning, ScriptSettings settings);

struct Script : Program {
  Script(ScriptSettings given, http::Target run_target)
      : Program(given.source, given.threads, run_target.settings.timeout, given.basis.secrets),
        settings(std::move(given)),
        target(std::move(run_target)) {}

  const ScriptSettings settings;
  const http::Target target;
  /// Of the first thread's state. It is complete once that has run `init`.
  Usage usage;
};

}  // namespace hello::load::script
