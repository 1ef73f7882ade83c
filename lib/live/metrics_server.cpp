#include "live/metrics_server.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "base/metrics_page.hpp"
#include "base/text.hpp"
#include "http/server/http_server.hpp"
#include "report/wording.hpp"

namespace hello::live {
namespace {

class Handler final : public http::RequestHandler {
 public:
  explicit Handler(const Board& board) : board_(board) {}

  void on_request(http::Exchange& exchange) override {
    const http::Request& request = exchange.request();
    http::Response& response = exchange.response();
    if (request.path != "/metrics") return exchange.refuse(404, "the figures are at /metrics");
    if (request.method != "GET" && request.method != "HEAD") {
      response.set_error(405, "use GET");
      response.headers.add("Allow", "GET, HEAD");
    } else {
      response.content_type = MetricsPage::kContentType;
      response.storage = metrics_text(board_.newest());
      response.body = http::Body(response.storage);
    }
    exchange.respond();
  }

 private:
  const Board& board_;
};

using stats::Progress;

constexpr double kBucketSeconds[] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                     0.1,    0.25,    0.5,    1,     2.5,    5,     10,   30,    60};

std::string label(std::string_view name, std::string_view value) {
  return MetricsPage::label(name, printable(value, value.size()));
}

std::string joined(std::vector<std::string> labels) {
  return report::joined(std::move(labels), ",");
}

double sum_in_seconds(const stats::Totals& totals) {
  return static_cast<double>(totals.sum) / 1e9;
}

void add_state(MetricsPage& page, const Subject& subject, const Progress& progress) {
  page.metric("performance_run_info", "Always 1. The labels say what is being run.")
      .sample(1, joined({label("url", subject.url), label("workload", subject.workload),
                         label("shard", fmt::format("{}/{}", subject.shard.rank, subject.shard.count))}));
  page.metric("performance_phase", "1 for the phase that the run is in.");
  for (const std::string_view phase : {"connecting", "waiting", "warming up", "measuring", "finishing"})
    page.sample(phase == progress.phase ? 1 : 0, label("phase", phase));
  if (progress.fraction_done)
    page.metric("performance_progress_ratio", "How much of the phase is done.")
        .sample(*progress.fraction_done);
  if (subject.asked_rate) {
    page.metric("performance_asked_request_rate", "Requests a second that all shards together should send.")
        .sample(*subject.asked_rate);
  }
  if (subject.asked_user_rate) {
    page.metric("performance_asked_user_rate", "New users a second that all shards together should start.")
        .sample(*subject.asked_user_rate);
  }
  page.metric("performance_connections", "Open connections to the target.").sample(progress.connections);
  if (progress.users) page.metric("performance_users", "Users that are there now.").sample(*progress.users);
}

void add_rates_and_percentiles(MetricsPage& page, const Progress& progress) {
  const std::pair<std::string, Progress::Rates> spans[] = {{label("over", "1s"), progress.last_second()},
                                                           {label("over", "10s"), progress.last_ten_seconds},
                                                           {label("over", "run"), progress.overall}};
  page.metric("performance_request_rate", "Valid responses a second.");
  for (const auto& [over, figures] : spans) {
    if (figures.rate) page.sample(*figures.rate, over);
  }
  for (const stats::Figure& count : progress.counts) {
    if (!count.is_by_second) continue;
    page.metric("performance_" + count.rate_name, fmt::format("{} {} a second.", count.label, count.unit));
    for (const auto& [over, figures] : spans) {
      if (const auto rate = figures.rate_of(count)) page.sample(*rate, over);
    }
  }
  page.metric("performance_latency_percentile_seconds", "Percentiles of the request time.");
  for (const auto& [over, figures] : spans) {
    if (figures.p50) page.sample(to_seconds(*figures.p50), joined({over, label("percentile", "50")}));
    if (figures.p99) page.sample(to_seconds(*figures.p99), joined({over, label("percentile", "99")}));
  }
}

// From here on the figures add up from the start of the window, and `run` is a label for all of them.

void add_counts(MetricsPage& page, const Progress& progress, const std::string& run) {
  // The warm-up's counts are left out, since a counter must not fall when the window begins.
  const stats::RequestCounts requests =
      progress.window_has_begun ? progress.requests : stats::RequestCounts();
  const auto outcome = [&](std::string_view name) { return joined({run, label("outcome", name)}); };
  page.metric("performance_requests_total", "Requests of the measuring window, by what became of them.");
  page.sample(requests.valid, outcome("valid"));
  page.sample(requests.failed, outcome("failed"));
  page.sample(requests.unfinished, outcome("unfinished"));
  page.sample(requests.unsent, outcome("unsent"));
  page.metric("performance_failures_total", "The failed requests, by cause.");
  for (const auto& [cause, count] : progress.failures)
    page.sample(count, joined({run, label("cause", cause)}));
  if (progress.rounds) {
    page.metric("performance_rounds_total", "Passes through all steps.");
    page.sample(progress.rounds->completed, outcome("completed"));
    page.sample(progress.rounds->failed, outcome("failed"));
  }
  // A name that a user chose goes in a label, since it may not be valid as a metric's name.

  if (std::ranges::any_of(progress.counts, &stats::Figure::is_users_own))
    page.metric("performance_count_total", "The users' own counts.");
  for (const stats::Figure& count : progress.counts) {
    if (count.is_users_own) page.sample(count.count, joined({run, label("count", count.name)}));
  }
  for (const stats::Figure& count : progress.counts) {
    if (count.is_users_own) continue;
    page.metric(fmt::format("performance_{}_total", count.name),
                fmt::format("{} {}.", count.label, count.unit))
        .sample(count.count, run);
  }
}

void add_latency(MetricsPage& page, const stats::PackedHistogram& packed, const std::string& run) {
  page.metric("performance_latency_seconds", "Request time, in buckets that can be added up over shards.",
              "histogram");
  const stats::Histogram latency = packed.unpack();
  const std::vector<std::uint64_t>& counts = latency.buckets();
  for (const double bound : kBucketSeconds) {
    const std::size_t last =
        stats::Histogram::bucket_of(static_cast<std::uint64_t>(from_seconds(bound).count()));
    const auto end = counts.begin() + static_cast<std::ptrdiff_t>(std::min(last + 1, counts.size()));
    page.sample(std::accumulate(counts.begin(), end, std::uint64_t{0}),
                joined({run, label("le", fmt::format("{}", bound))}), "_bucket");
  }
  page.sample(latency.count(), joined({run, label("le", "+Inf")}), "_bucket");
  page.sample(sum_in_seconds(packed.totals()), run, "_sum");
  page.sample(latency.count(), run, "_count");
}

void add_summary(MetricsPage& page, const Progress::Summary& summary, const std::string& labels) {
  if (summary.p50) page.sample(to_seconds(*summary.p50), joined({labels, label("quantile", "0.5")}));
  if (summary.p99) page.sample(to_seconds(*summary.p99), joined({labels, label("quantile", "0.99")}));
  page.sample(sum_in_seconds(summary.totals), labels, "_sum");
  page.sample(summary.totals.count, labels, "_count");
}

void add_times(MetricsPage& page, const std::vector<Progress::Time>& times, const std::string& run) {
  if (times.empty()) return;
  page.metric("performance_time_seconds", "The times that the workload measures, such as a round's.",
              "summary");
  for (const Progress::Time& time : times)
    add_summary(page, time.summary, joined({run, label("time", time.name)}));
}

void add_steps(MetricsPage& page, const std::vector<Progress::Step>& steps, const std::string& run) {
  if (steps.empty()) return;
  // Steps may share a name, but series may not.
  std::set<std::string> names;
  std::vector<std::string> labels;
  for (const Progress::Step& step : steps) {
    std::string name = step.name;
    for (int number = 2; !names.insert(name).second; ++number)
      name = fmt::format("{} ({})", step.name, number);
    labels.push_back(joined({run, label("step", name)}));
  }
  page.metric("performance_step_requests_total", "Each step's requests, by what became of them.");
  for (std::size_t i = 0; i < steps.size(); ++i) {
    page.sample(steps[i].requests.valid, joined({labels[i], label("outcome", "valid")}));
    page.sample(steps[i].requests.not_valid(), joined({labels[i], label("outcome", "not_valid")}));
  }
  page.metric("performance_step_latency_seconds", "Each step's request time.", "summary");
  for (std::size_t i = 0; i < steps.size(); ++i) add_summary(page, steps[i].latency, labels[i]);
}

void add_snapshot(MetricsPage& page, const Snapshot& snapshot) {
  const auto& [subject, progress] = snapshot;
  // Each run of a search counts from zero, so it gets series of its own.
  const std::string run =
      subject.search_run == 0 ? "" : label("search_run", std::to_string(subject.search_run));
  page.common_label = subject.group.empty() ? "" : label("group", subject.group);
  add_state(page, subject, progress);
  add_rates_and_percentiles(page, progress);
  add_counts(page, progress, run);
  add_latency(page, progress.latency, run);
  add_times(page, progress.times, run);
  add_steps(page, progress.steps, run);
}

}  // namespace

MetricsServer::MetricsServer(const MetricsAddress& address, const Board& board)
    // The limits are low, so that scrapers cannot take the descriptors and the memory that the run needs.
    : server_(std::make_unique<http::HttpServer>(
          http::ServerSettings{.address = address.host,
                               .port = address.port,
                               .max_body_size = kKiB,
                               .max_buffered_size = 32 * kMiB,
                               .max_connections = 16},
          [&board](const http::LoopResources&) { return std::make_unique<Handler>(board); })) {
  server_->start();
}

MetricsServer::~MetricsServer() = default;

std::string MetricsServer::url() const {
  return "http://" + server_->endpoint().text() + "/metrics";
}

std::string metrics_text(const Board::Snapshots& groups) {
  MetricsPage page;
  for (const auto& group : groups) add_snapshot(page, *group);
  return page.text;
}

}  // namespace hello::live
