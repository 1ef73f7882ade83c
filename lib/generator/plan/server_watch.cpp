// Where to read the server's CPU and memory.
#include "generator/plan/parts.hpp"
#include "http/headers.hpp"

namespace hello::load {
namespace {

constexpr Flag<count_in<1, INT32_MAX>> kServerPid{
    {"server_pid", "Report the CPU and memory of this local process and its children.", "",
     Option::kLoad | Option::kOfRun}};
constexpr Flag<http::parse_url> kServerMetrics{{"server_metrics",
                                                "Report the CPU and memory that this Prometheus URL shows.",
                                                "", Option::kLoad | Option::kOfRun}};

}  // namespace

FlagGroup server_watch_flags() {
  return {"The server's figures", {kServerPid, kServerMetrics}};
}

void plan_server_watch(const Planning& planning, RunSettings& run) {
  const CommandLine& arguments = planning.arguments;
  arguments.forbid_together(kServerPid, {kServerMetrics}, "give one place to read the server's figures");
  if (const auto pid = arguments.find(kServerPid)) run.server_pid = static_cast<pid_t>(*pid);
  if (!arguments.given(kServerMetrics)) return;
  const http::Url url = arguments[kServerMetrics];
  // The page is read over HTTP/1.1, and from one address, since its counters are those of one process.
  const http::ClientSettings route = planning.client.for_origin(url);
  run.server_metrics = {.url = url,
                        .tls = planning.client.tls,
                        .timeout = std::chrono::seconds(2),
                        .proxy = route.proxy,
                        .unix_socket = route.unix_socket,
                        .connect_to = route.connect_to};
  if (const auto agent = planning.basis.headers.find("User-Agent"))
    run.server_metrics_headers.add("User-Agent", *agent);
  // A password or token goes to the target alone. The client's certificate cannot be reused by who sees it.
  const bool is_on_target = same_origin(url, planning.client.url);
  const auto authorization = planning.basis.headers.find("Authorization");
  if (!is_on_target) run.server_metrics->tls.server_name.clear();
  if (!url.credentials.empty()) {
    run.server_metrics_headers.add("Authorization", http::basic_authorization(url.credentials));
  } else if (is_on_target && authorization) {
    run.server_metrics_headers.add("Authorization", *authorization);
  }
}

}  // namespace hello::load
