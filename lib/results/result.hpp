#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "cli/option.hpp"
#include "results/figure.hpp"
#include "results/finding.hpp"
#include "results/histogram.hpp"
#include "results/latency_timeline.hpp"
#include "results/request_sample.hpp"
#include "results/stretches.hpp"

namespace hello::stats {

/// The limits of a saved result. Tools such as jq keep counts exact up to here.
inline constexpr std::uint64_t kLargestCount = std::uint64_t{1} << 53;
inline constexpr double kLongestSeconds = 3.5e7;

struct RequestCounts {
  std::uint64_t valid = 0;
  std::uint64_t failed = 0;
  std::uint64_t unfinished = 0;  ///< Still in flight when the run ended.
  std::uint64_t unsent = 0;      ///< Due, but never written.
  std::uint64_t resent = 0;      ///< How often a request was sent again. Not part of `started()`.

  std::uint64_t started() const { return valid + failed + unfinished; }
  std::uint64_t due() const { return started() + unsent; }
  std::uint64_t not_valid() const { return failed + unfinished + unsent; }
};

/// What happened inside the measuring window. Rates come from these alone.
struct Traffic {
  std::uint64_t valid_responses = 0;
  std::uint64_t payload_sent = 0;  ///< Bytes in the bodies of those valid exchanges.
  std::uint64_t payload_received = 0;
  std::uint64_t socket_sent = 0;  ///< Every byte that the peer acknowledged, headers and TLS included.
  std::uint64_t socket_received = 0;
};

/// All failures of one cause, and the first of them. The texts are already `printable`.
struct Failures {
  std::uint64_t count = 0;
  double first_at = 0;  ///< Seconds into the window.
  std::string expected;
  std::string got;
  std::string step;  ///< Empty outside a scenario.
  std::string url;   ///< With its secrets hidden. Empty if no request was involved.
  std::optional<RequestSample> request;
};

/// One second of the run, by when each request ended.
struct Interval {
  bool is_whole_measured_second() const { return phase == Phase::kMeasure && seconds >= 0.9; }

  /// Seconds from the start of the window: a whole number, negative in the warm-up (where it need not be
  /// whole). Intervals after the window, while requests in flight are settled, start at its end.
  double start = 0;
  double seconds = 1;  ///< Less for the last interval of a phase.
  enum class Phase { kWarmup, kMeasure, kDrain } phase = Phase::kMeasure;
  std::uint64_t valid = 0;
  std::uint64_t failed = 0;  ///< With the unfinished and the unsent.
  std::uint64_t payload_sent = 0;
  std::uint64_t payload_received = 0;
  PackedHistogram latency;
  std::map<std::string, std::uint64_t> counts;  ///< By name, of the figures that are counted by the second.
  /// `failed` by cause, with `unfinished` and `unsent` as causes. Early results have none.
  std::map<std::string, std::uint64_t> errors;

  // The load. Both are 0 where they do not apply.
  double asked = 0;         ///< The requests that a schedule had for it.
  double user_seconds = 0;  ///< The time that each user was there, added up.

  // What whole machines show. Shards may watch the same ones, so the highest reading stands.
  std::optional<double> server_cores;  ///< CPU seconds per second.
  std::optional<double> server_memory_bytes;
  std::optional<double> retransmission_rate;  ///< TCP segments per second, on the generator's machine.

  std::uint64_t count_of(const Figure& figure) const {
    const auto found = counts.find(figure.name);
    return found == counts.end() ? 0 : found->second;
  }
};

/// The readings of an interval, by their names in a result.
inline constexpr std::pair<const char*, std::optional<double> Interval::*> kReadings[] = {
    {"server_cores", &Interval::server_cores},
    {"server_memory_bytes", &Interval::server_memory_bytes},
    {"retransmission_rate", &Interval::retransmission_rate}};

/// `warmup`, `measure` or `drain`.
std::string_view phase_name(Interval::Phase phase);

/// One step of a scenario or a script, or one of a list of targets.
struct Step {
  std::string name;
  RequestCounts requests;
  Histogram latency;
  Histogram failed_latency;     ///< The failed requests that `latency` leaves out.
  Histogram first_byte;         ///< From when a request was due to the first byte of its response.
  bool in_every_round = false;  ///< True in an ordered scenario. In a mix, chance may leave a step out.
  bool in_setup = false;        ///< Each user sends it only at its start, which a warm-up may cover.
  /// Time in the window when every request of this step that was begun failed. Empty if not measured.
  std::optional<double> failing_seconds;
  /// The samples of `latency`, by when in the window each request ended. Early results have none.
  LatencyTimeline timeline;
  std::uint64_t not_yet = 0;  ///< Of the valid responses, how many only told a polling user to ask again.
  std::optional<Stretches> failing;  ///< A shard keeps when its `failing_seconds` were, for merging.
  Slowest slowest;
};

/// The few figures that are kept of a step which has no histograms.
struct StepTally {
  std::string name;
  std::uint64_t valid = 0;
  std::uint64_t not_valid = 0;
  std::uint64_t samples = 0;  ///< How many latencies `mean` is of.
  Duration mean{};
  Duration longest{};  ///< With the failed requests.
};

/// The steps that have only a tally, because the run has so many.
struct TalliedSteps {
  std::uint64_t count = 0;  ///< Of shards that named different steps, a lower bound.
  std::uint64_t not_valid = 0;
  // What a limit for every step is judged by. In merged shards these are upper bounds.
  std::uint64_t never_sent = 0;
  Duration longest{};
  double highest_error_rate = 0;

  std::vector<StepTally> notable;   ///< The slowest, and those with the most failures.
  bool counts_are_partial = false;  ///< Those lack the requests of any shard in which they were not notable.
};

/// Where the connections spent the window, in seconds, summed over all of them.
struct ConnectionTime {
  double in_request = 0;
  double opening = 0;   ///< Connecting, in a handshake, or waiting to try again.
  double thinking = 0;  ///< In a pause that the scenario asked for.
  double idle = 0;      ///< With no request due.

  double total() const { return in_request + opening + thinking + idle; }
};

/// The simulated users of a scenario, or of a run that was asked for some.
struct Users {
  std::uint64_t started = 0;  ///< All that were there in the window, whenever they began.
  std::uint64_t peak = 0;     ///< The most at one time. Of shards, the sum of their peaks.
  std::uint64_t dropped = 0;  ///< Arrivals that were due, but found no room in time.
  /// They left, or the run ended, after their last attempt at setup had failed or while one was overdue.
  std::uint64_t stuck_in_setup = 0;
};

/// Passes through all steps of a scenario. A round has failed if any of its steps has.
struct Rounds {
  std::uint64_t completed = 0;
  std::uint64_t failed = 0;
  std::uint64_t unfinished = 0;     ///< The run ended, or the user was sent away, with no failure so far.
  std::uint64_t stopped_short = 0;  ///< Of the failed, how many the failure kept from their later steps.
  std::uint64_t errors = 0;         ///< The failed requests in them.
  /// How often a user found a fault that no request answers for. In a setup, that fails no round.
  std::uint64_t late_failures = 0;

  std::uint64_t started() const { return completed + failed + unfinished; }
};

/// One run of a capacity search, at one rate.
struct SearchStep {
  double asked_rate = 0;  ///< Requests a second.
  double valid_rate = 0;  ///< Valid responses a second.
  std::optional<Duration> p99;
  bool passed = false;
  std::string outcome;  ///< One line that says why it passed or failed.
};

struct Connections {
  std::uint64_t asked = 0;
  std::uint64_t never_served = 0;  ///< Of those asked for, how many had work to do but never got a response.
  /// How many count against the run: those, and any that waited in vain from its middle on. None do if users
  /// arrive and take them in turn.
  std::uint64_t starved = 0;
  std::uint64_t most_in_flight = 0;  ///< On any one at once. 0 if it was not measured.
  std::uint64_t opened = 0;          ///< With reconnections.
  std::uint64_t failed = 0;          ///< Attempts to connect that failed.
  std::uint64_t full_handshakes = 0;
  std::uint64_t resumed_handshakes = 0;
  Histogram connect_time;
  Histogram handshake_time;
  std::string protocol;     ///< `HTTP/1.1` or `HTTP/2`.
  std::string tls_version;  ///< Empty without TLS.
  std::string tls_cipher;
  std::map<std::string, std::uint64_t> addresses;  ///< How many were opened to each of the server's.
};

/// CPU time inside the window, and the most resident memory seen.
struct Usage {
  double cpu_seconds = 0;
  std::uint64_t peak_memory_bytes = 0;
};

struct Shard {
  std::uint32_t rank = 0;
  std::uint32_t count = 1;
  std::optional<double> start_late_seconds;  ///< Behind `--start_at`.
};

/// What a study's shaped link carried during the window, by the kernel's count, frame headers included.
struct Link {
  std::uint64_t bits_per_second = 0;  ///< Its capacity, each way.
  double sent_mbps = 0;               ///< Client to server.
  double received_mbps = 0;

  double capacity_mbps() const { return static_cast<double>(bits_per_second) / 1e6; }
};

/// The flags that a study varied and their values in one run, as typed and in their order.
using Varied = std::vector<std::pair<std::string, std::string>>;

/// A run's place in a study.
struct StudyPlace {
  Varied varied;
  std::uint32_t repeat = 1;  ///< Counted from 1.
  std::string bottleneck;    ///< `link`, `server`, `generator`, `connections`, or `rate` if it kept to one.
};

/// The run's settings by flag name, in base units (seconds, bytes), with no secrets. `url` and `workload` are
/// always there. In a shard they are the whole job's.
using ConfigValue = SettingValue;
using Config = std::map<std::string, ConfigValue>;

/// A setting as text, or empty if it is absent. Lists are joined with commas.
std::string config_text(const Config& config, const std::string& name);
std::optional<double> config_number(const Config& config, const std::string& name);

/// The unit of the rate that a capacity search with these settings varies.
inline std::string_view searched_unit(const Config& config) {
  return config.contains("user_rate") ? "new users/s" : "requests/s";
}

/// Everything measured in one run, or in one thread or shard of it. It holds only what can be added up; rates
/// and percentiles are derived.
struct Result {
  Config config;
  bool complete = true;                       ///< False if a signal or a dead server cut the run short.
  std::string internal_error;                 ///< The message of an exception that ended the run, or empty.
  std::string failed_part = "the generator";  ///< Whose error that was.
  bool body_checked = false;
  bool body_decoded = false;  ///< Compressed responses were decoded, and their payload is counted as decoded.
  bool open_loop = false;
  WallTime started_at;  ///< The start of the window.
  double seconds = 0;   ///< The length of the window.
  double warmup_seconds = 0;
  double timeout_seconds = 0;
  std::optional<Shard> shard;

  RequestCounts requests;
  /// Of the valid requests, how many were streams that were healthy when the run closed them.
  std::uint64_t left_open = 0;
  std::uint64_t left_unended = 0;  ///< Of those, how many only their end could have shown to be right.
  Traffic traffic;
  std::map<std::string, Failures> errors;  ///< By cause: `body_mismatch`, `status`, `timeout`, ...
  std::map<int, std::uint64_t> statuses;
  /// Requests that failed on a reused connection before any byte of an answer: the server closed it just as
  /// they were sent. `--resend` sends the idempotent ones again.
  std::uint64_t close_races = 0;
  /// Valid responses that came before the server had taken the whole request body.
  std::uint64_t uploads_cut_short = 0;
  /// Time in the window when the server could not be reached. Empty if the run did not measure it.
  std::optional<double> outage_seconds;
  /// Time in the window when every request that was begun failed, for any cause. It includes outages.
  std::optional<double> failing_seconds;
  // A shard keeps when those times were, since the job was failing only while all its shards were.
  std::optional<Stretches> outages;
  std::optional<Stretches> failing;

  /// From when a request was due. It also holds the warm-up's requests that were still waiting when the
  /// window began, so its count may exceed `requests.valid`.
  Histogram latency;
  /// The failed requests that `latency` leaves out, and the waits of connections that never opened.
  Histogram failed_latency;
  Histogram first_byte;       ///< From when a request was due to the first byte of its response.
  Histogram service_time;     ///< From when it was written. Open loop only.
  Histogram send_delay;       ///< From due to written. Open loop only.
  Histogram cut_off_latency;  ///< The ages of the streams that were left open.
  /// How late the generator was to write a request or to read its response. That is in no other time.
  Histogram generator_delay;
  Slowest slowest;  ///< With those that failed.
  UrlCensus urls;
  Figures figures;
  std::optional<Users> users;
  std::optional<Rounds> rounds;
  std::vector<Interval> intervals;
  std::vector<Step> steps;
  /// The steps were all known before the run began and all have histograms, as a scenario's do.
  bool has_fixed_steps = true;
  std::optional<TalliedSteps> tallied_steps;  ///< Those that are not among `steps`.
  Connections connections;
  std::optional<ConnectionTime> connection_time;

  Usage generator;
  /// The largest share of the window, from 0 to 1, that a generator thread was busy.
  double busiest_thread = 0;
  /// The largest share of the window, from 0 to 1, that a generator thread was ready but was not let run, as
  /// under a CPU quota.
  double generator_paused = 0;
  /// The largest share of the window in which a thread did not send what it could have. It is there only if
  /// the generator's own delays were kept out of the times.
  std::optional<double> unobserved;
  std::optional<Usage> server;
  std::vector<Finding> findings;
  std::optional<Link> link;
  std::optional<StudyPlace> study;
  /// The steps of the capacity search that ended with this run, if one did.
  std::vector<SearchStep> search;
  bool is_search = false;
  std::optional<double> max_rate;      ///< The rate that it confirmed.
  std::optional<double> failing_rate;  ///< The lowest above that which failed.

  /// If there are any, this is their total, which has no steps.
  std::vector<Result> groups;
  std::string group;  ///< Its name, if it is one of them.
  std::string title;  ///< The name that the user gave the run.

  // Empty when there is no data.
  std::optional<double> request_rate() const;

  std::optional<double> error_rate() const;
  std::optional<double> mbps(std::uint64_t bytes) const;

  /// Null if there is none.
  const Finding* finding_that(Finding::Effect effect) const;
  bool has_open_streams() const { return left_open != 0; }
};

/// The latency of a Result or a Step, with its failed requests included.
template <typename Measured>
Histogram all_latency(const Measured& measured) {
  Histogram all = measured.latency;
  all.add(measured.failed_latency);
  return all;
}

std::vector<std::string> step_names(const Result& result);

/// The total of a run's groups, which it then holds. The caller adds `config`.
Result total_of_groups(std::vector<Result> groups);

/// Adds `part` to the interval with the same phase and start, or inserts it. Keeps `intervals` in order.
void add_interval(std::vector<Interval>& intervals, const Interval& part);

/// Adds each of `part` to the step of the same name, or appends it.
void add_steps(std::vector<Step>& total, const std::vector<Step>& part);

/// Adds what another thread or shard counted: requests, traffic, errors, statuses, histograms, intervals,
/// steps, connections and their time. Everything else in `total` is left as it is, including
/// `outage_seconds`, `failing_seconds` and `generator_paused`, which do not add up.
void add_counts(Result& total, const Result& part);
/// Adds a run that followed those in `total`.
void append_run(Result& total, const Result& later);

}  // namespace hello::stats
