#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/flag_values.hpp"
#include "cli/secrets.hpp"
#include "results/step_tallies.hpp"
#include "workloads/common/http_workload.hpp"
#include "workloads/replay/access_log.hpp"

namespace hello::load {
namespace {

double parse_replay_speed(std::string_view text) {
  const double speed = to_double(trim(text)).value_or(0);
  require(speed >= 1e-3 && speed <= 1e6,
          fmt::format("'{}' is not a speed from 0.001 to 1000000; write it like 2 or 0.5", printable(text)));
  return speed;
}

constexpr TextFlag kReplay{{"replay", "An access log of nginx or Apache, to send at its own times.", "",
                            Option::kFile | Option::kOnce}};
constexpr Flag<parse_replay_speed> kReplaySpeed{{"replay_speed",
                                                 "How many times as fast as the log --replay goes.", "1",
                                                 Option::kLoad | Option::kRecorded}};

/// One wrong clock would make a run that sends next to nothing.
void refuse_stray_time(const replay::RequestList& requests, double speed) {
  const auto [from, until] = requests.longest_silence();
  const double wait = to_seconds(until - from) / speed;
  require(wait <= 3600 || 2 * wait <= requests.seconds(),
          fmt::format("--replay: the log has no request between {} and {}, so most of the run would be one "
                      "wait; take out the lines with a stray time, or raise --replay_speed",
                      format_rfc3339(from), format_rfc3339(until)));
}

class ReplayWorkload final : public HttpWorkload {
 public:
  explicit ReplayWorkload(Planning& planning)
      : HttpWorkload(planning), log_(for_flag(kReplay.name, [&] {
          return replay::read_access_log(planning.arguments[kReplay], planning.arguments[kReplaySpeed]);
        })) {
    refuse_stray_time(*log_.requests, planning.arguments[kReplaySpeed]);
    require(log_.requests->seconds() <= stats::kLongestSeconds,
            "--replay: the log would take more than a year; replay a part of it, or raise --replay_speed");
    require(basis_.method.empty(), "--replay sends the log's methods; leave out :method");
    planning.digest.add("replay", std::to_string(log_.checksum));
    has_own_statuses_ = !planning.arguments.given(kExpectStatus);
    if (has_own_statuses_) planning.config["expect_status"] = std::string("as logged");
    traits.timetable = log_.requests;
    // A run may end before the log does, and a step that it never reached is none of its steps.
    traits.steps = Steps::kNamedInRun;
    traits.has_fixed_steps = false;
  }

  std::optional<std::vector<std::string>> possible_steps() const override {
    std::vector<std::string> names;
    for (const replay::LoggedStep* step : busiest_first()) names.push_back(step->name);
    names.emplace_back(kOtherPaths);
    return names;
  }

  /// A scanner's requests alone can make thousands of steps, so the rare ones share a row.
  void begin_run(LoadSettings& settings) override {
    share_ = log_.requests->size() / settings.shard.count;
    row_names_.assign(log_.steps.size(), kOtherPaths);
    std::size_t rank = 0;
    for (const replay::LoggedStep* step : busiest_first()) {
      if (++rank <= kMostOwnRows || std::ranges::count(settings.limited_steps, step->name) > 0)
        row_names_[static_cast<std::size_t>(step - log_.steps.data())] = step->name;
    }
  }

  std::unique_ptr<User> make_user(UserPlace) const override { return std::make_unique<Replayer>(*this); }

  void end_run(stats::Result& result) override {
    if (!log_.left_out.empty()) result.findings.push_back({"replay_left_out", log_.left_out});
    if (result.requests.due() >= share_) return;
    result.findings.push_back(
        {"replay_cut_short",
         fmt::format("The run ended before the log did. All of its {} requests would take {}.",
                     format_count(log_.requests->size()),
                     format_duration(from_seconds(log_.requests->seconds())))});
  }

 private:
  static constexpr std::string_view kOtherPaths = "other paths";
  static constexpr std::size_t kMostOwnRows = stats::kMostFullSteps - 2;

  std::vector<const replay::LoggedStep*> busiest_first() const {
    std::vector<const replay::LoggedStep*> steps;
    for (const replay::LoggedStep& step : log_.steps) {
      if (!step.name.empty()) steps.push_back(&step);
    }
    std::ranges::stable_sort(steps, std::greater(), &replay::LoggedStep::requests);
    return steps;
  }

  class Replayer final : public RequestUser<> {
   public:
    explicit Replayer(const ReplayWorkload& workload)
        : RequestUser(workload.basis_),
          workload_(workload),
          request_(workload.basis_.request("GET")),
          expectation_(workload.checks_.expectation()) {}

    PreparedRequest prepare(std::uint64_t number) override {
      const replay::RequestList& requests = *workload_.log_.requests;
      const std::uint64_t size = requests.size();
      // A warm-up goes back from the log's end, so as not to fill caches with just what is asked for next.
      const replay::RequestList::Entry entry =
          requests.entry(number < size ? number : size - 1 - number % size);
      request_.method = workload_.log_.steps[entry.step].is_head ? "HEAD" : "GET";
      request_.target = workload_.basis_.url.path_prefix();
      requests.append_target(entry, request_.target);
      http::add_query(request_.target, workload_.basis_.url.query());
      if (workload_.has_own_statuses_ && std::exchange(status_, entry.status) != entry.status)
        expectation_.statuses = StatusSet(is_followed(status_) ? "2xx" : std::to_string(status_));
      return {
          .request = &request_, .expectation = &expectation_, .step_name = workload_.row_names_[entry.step]};
    }

    std::vector<std::string> secrets() const override {
      std::vector<std::string> found;
      add_query_secrets(request_.target, found);
      return found;
    }

   private:
    bool is_followed(int status) const {
      return workload_.basis_.browser.follows_redirects &&
             ((status >= 301 && status <= 303) || status == 307 || status == 308);
    }

    const ReplayWorkload& workload_;
    http::ClientRequest request_;
    Expectation expectation_;
    int status_ = 0;
  };

  const replay::AccessLog log_;
  std::uint64_t share_ = 0;  ///< The fewest requests that a shard has of the whole log.
  bool has_own_statuses_ = true;
  std::vector<std::string_view> row_names_;  ///< For each of the log's steps.
};

}  // namespace

/// Sends the requests of an access log again.
WorkloadKind replay_workload() {
  return {"replay",
          make_workload<ReplayWorkload>,
          {kReplay, kReplaySpeed, kCookies, kFollowRedirects, kCompressed, kExpectStatus},
          {kReplay},
          /*needs_file=*/true};
}

}  // namespace hello::load
