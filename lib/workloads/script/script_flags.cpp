#include "workloads/common/request_flags.hpp"
#include "workloads/script/script.hpp"

namespace hello::load::script {
namespace {

constexpr TextFlag kScript{{"script", "wrk's Lua script that says what to send, in place of a workload.", "",
                            Option::kFile | Option::kOnce, 's'}};
constexpr TextFlag kScriptArgument{{"script_argument",
                                    "An argument for the script's init. So is each word after the URL.", "",
                                    Option::kRepeatable | Option::kSecret}};

std::unique_ptr<Workload> plan_script(Planning& planning) {
  if (planning.basis.framing == http::BodyFraming::kChunked)
    throw contradiction(kScript.name, "header=Transfer-Encoding", "the script says what to send");
  ScriptSettings settings{.arguments = planning.arguments.values(kScriptArgument),
                          .threads = static_cast<std::uint32_t>(
                              std::min<std::uint64_t>(planning.run.threads, planning.load.own_connections())),
                          .shard = planning.load.shard};

  for (const std::string& word : planning.words)
    planning.digest.add_hidden(settings.arguments.emplace_back(word));
#if HELLO_WITH_LUA
  for_flag(kScript.name, [&] {
    settings.source = read_source(planning.arguments[kScript]);
    check_syntax(settings.source, "a script is written in Lua, as for wrk");
  });
  return make_script_workload(planning, std::move(settings));
#else
  throw UsageError("--script: this build has no LuaJIT; install it, and build with -DHELLO_WITH_LUA=ON");
#endif
}

}  // namespace

/// Runs a script that was written for wrk.
WorkloadKind script_workload() {
  return {"script",
          plan_script,
          http_and_body_flags({kScript, kScriptArgument}),
          {kScript},
          /*needs_file=*/true,
          /*runs_users_code=*/true};
}

}  // namespace hello::load::script
