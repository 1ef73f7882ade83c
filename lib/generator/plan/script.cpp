// The wrk script that says what is sent.

#include "workloads/script/script.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/transcode.hpp"
#include "generator/plan/parts.hpp"

namespace hello::load {

#if !HELLO_WITH_LUA
void script::check_syntax(const ScriptSettings& /*script*/) {
  throw UsageError("this build has no LuaJIT; install it, and build with -DHELLO_WITH_LUA=ON");
}

std::unique_ptr<Workload> script::make_script_workload(const WorkloadSettings& settings,
                                                       const http::Target& /*target*/) {
  check_syntax(*settings.script);
  return nullptr;
}
#endif

namespace {

constexpr std::size_t kLargestScript = 64 * kMiB;

/// Line ends are left to Lua, which reads all kinds. Bytes that are not UTF-8 stay, as they do in wrk.
std::string read_script(const std::string& path) {
  const std::string bytes = read_file(path, kLargestScript);
  std::string converted;
  return std::string(to_utf8(bytes, "", converted));
}

}  // namespace

void plan_script(const Options& options, Plan& plan, InputDigest& digest) {
  if (!options.script) return require(options.script_arguments.empty(), "--script_argument needs --script");
  const std::string& path = *options.script;
  require(!path.empty(), "--script: name a file");
  const auto forbid = [](std::string_view flag, bool given) {
    forbid_together(given, "script", flag, "the script says what to send");
  };
  forbid("scenario", options.scenario.has_value());
  forbid("workload", options.workload.has_value());
  forbid("payload_size", options.payload_size.has_value());
  forbid("header=Transfer-Encoding", plan.workload.framing == http::BodyFraming::kChunked);

  WorkloadSettings& workload = plan.workload;
  const http::ClientSettings& client = plan.client;
  workload.script = {
      .file = path,
      .text = for_flag("script", [&] { return read_script(path); }),
      .arguments = options.script_arguments,
      .threads = static_cast<std::uint32_t>(
          std::min<std::uint64_t>(plan.run.threads, plan.run.shard.share_of(plan.run.connections))),
      .secrets = plan.run.secrets,
      // A browser adds headers, and a proxy would forward a whole URL to whatever origin it names.
      .sends_raw_bytes = !client.http2 && !plan.run.browser.any() && (!client.proxy || client.tunnels()),
  };
  for_flag("script", [&] { script::check_syntax(*workload.script); });
  if (!options.expect_status) workload.expected_statuses = StatusSet("1xx,2xx,3xx");

  workload.name = "script";
  plan.config["workload"] = workload.name;
  plan.config["script"] = printable(path.substr(path.rfind('/') + 1));
  plan.config["expect_status"] = workload.expected_statuses.text();
  digest.add("script", workload.script->text);
  // Any of them may be a token.
  for (const std::string& argument : options.script_arguments) digest.add_hidden(argument);
}

}  // namespace hello::load
