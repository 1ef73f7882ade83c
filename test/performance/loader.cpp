#include "loader.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/errors.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "live/display.hpp"
#include "standard_output.hpp"

namespace hello::performance {
namespace {

bool logs_everything() {
  return FLAGS_minloglevel <= google::GLOG_INFO;
}

std::unique_ptr<live::MetricsServer> serve_metrics(const std::optional<live::MetricsAddress>& address,
                                                   const live::Board& board, bool is_shard) {
  if (!address) return nullptr;
  std::unique_ptr<live::MetricsServer> server;
  try {
    server = std::make_unique<live::MetricsServer>(*address, board);
  } catch (const StartError& error) {
    // The advice after the semicolon names the flags of `hello`.
    std::string_view cause = error.what();
    throw StartError(fmt::format("{}; check --metrics_port and --metrics_address{}", take_until(cause, ';'),
                                 is_shard ? ". Shards on one host need a port each, as in 9464+{rank}" : ""));
  }
  if (logs_everything() || address->port == 0)
    fmt::print(stderr, "The live figures are at {}\n", server->url());
  return server;
}

}  // namespace

Loader::Loader(load::Plan plan, const Watching& watching)
    : prepared_(std::move(plan)),
      is_brief_(watching.is_brief),
      request_log_(watching.request_log),
      metrics_(serve_metrics(watching.metrics, board_, prepared_.plan().load.shard.count > 1)),
      stop_descriptor_(catch_stop_signals()) {}

std::vector<live::Subject> Loader::describe_next_run(const load::Load& load) {
  if (plan().finds_max_rate) ++runs_;
  std::vector<live::Subject> subjects;
  for (const load::Plan& part : plan().parts()) {
    const stats::Config& asked = plan().groups.empty() || part.finds_max_rate ? load.config : part.config;
    subjects.push_back({.url = stats::config_text(part.config, "url"),
                        .workload = part.title,
                        .shard = {load.load.shard.rank, load.load.shard.count},
                        .search_run = runs_,
                        .asked_rate = stats::config_number(asked, "rate"),
                        .asked_user_rate = stats::config_number(asked, "user_rate"),
                        .group = part.name});
  }
  return subjects;
}

stats::Result Loader::run(const load::Load& load) {
  const std::vector<live::Subject> subjects = describe_next_run(load);
  for (std::size_t group = 0; group < subjects.size(); ++group) board_.post({subjects[group]}, group);
  live::Display display(board_, {.is_brief = is_brief_, .logs = logs_everything()});
  std::optional<StandardOutputDiversion> script_output;
  if (plan().may_print && display.shares_standard_output()) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);  // As on a terminal, which the diversion hides.
    script_output.emplace(display.above_view());
  }
  load::RunHooks hooks{.interrupt_descriptor = stop_descriptor_, .request_log = request_log_};
  if (metrics_ || display.shows_anything()) {
    hooks.on_progress = [&](std::size_t group, const stats::Progress& progress) {
      board_.post({subjects[group], progress}, group);
      return true;
    };
  }
  return prepared_.run(load, hooks);
}

std::optional<int> Loader::signal_status() const {
  return stop_signal() == 0 ? std::nullopt : std::optional(128 + stop_signal());
}

}  // namespace hello::performance
