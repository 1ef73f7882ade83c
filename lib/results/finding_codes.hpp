#pragma once

#include <stdexcept>
#include <string_view>
#include <utility>

// Every code that a finding can have. `performance report --help` lists them, and the manual is made from
// that.

namespace hello::stats {

using CodeAndMeaning = std::pair<std::string_view, std::string_view>;

inline constexpr CodeAndMeaning kWarningCodes[] = {
    {"generator_saturated", "A generator thread was busy 90% of the time or more."},
    {"generator_paused", "A generator thread was held up for 10% of the time or more."},
    {"generator_limit", "The generator ended a search, so the server may take more."},
    {"speed_changed", "The steps of a search contradicted each other."},
    {"search_unsettled", "A search stopped at its limit of steps, since they kept contradicting each other."},
    {"slow_opening", "The connections spent most of their time opening."},
    {"schedule_slipped",
     "Requests were never sent, or one in a hundred went out later than both 10 ms and a tenth of the p99 "
     "service time."},
    {"rate_unsettled", "The rates in the thirds of a steady run differ by more than 25%."},
    {"few_samples", "A percentile has so few samples that it is merely the maximum."},
    {"connections_never_served", "Some connections never got a response."},
    {"in_flight_limited", "The server allowed fewer requests at once than --in_flight."},
    {"ports_exhausted", "The generator's machine ran out of ports."},
    {"descriptors_exhausted", "The generator ran out of file descriptors."},
    {"connect_failures", "Attempts to connect failed."},
    {"warmup_failures", "Requests in the warm-up failed."},
    {"gave_up", "The run ended early because the server stayed unreachable."},
    {"server_unwatched", "The server's CPU and memory could not be read."},
    {"server_ended", "The server that a study started has ended."},
    {"close_race", "The server closed a connection just as a request was sent."},
    {"uploads_cut_short", "The server answered before it had taken the whole body."},
    {"step_never_sent", "A scenario never sent a step."},
    {"out_of_data", "The rows ran out. The run fails."},
    {"failed_fast", "The run could no longer pass, so --fail_fast ended it."},
    {"proxy_refused", "A proxy answered 407."},
    {"proxy_may_have_answered", "Requests failed with a status that proxies also give."},
    {"unasked_messages", "A WebSocket brought messages that answered nothing."},
    {"prompts_repeated", "A chat had too few prompts."},
    {"tokens_unknown", "A chat had answers without usage."},
    {"late_check", "A journey's check failed after its response was counted."},
    {"no_round_ended", "No round of a journey reached its end."},
    {"before_failed", "A journey's before failed. The run fails."},
    {"teardown_failed", "A journey's user could not clean up. The run fails."},
    {"after_failed", "A journey's after failed. The run fails."},
    {"replay_left_out", "Lines of an access log were not sent."},
    {"replay_cut_short", "The run ended before the access log did."},
    {"request_log_incomplete", "The request log lost lines."},
    {"server_timing_names", "Server-Timing had too many names."},
    {"late_start", "The run began later than --start_at."},
    {"shards_not_overlapping", "The shards ran at different times."},
    {"hidden_values_differ", "The shards had different credentials."},
    {"script_failed", "Lua code raised an error. The run fails."},
    {"script_body_on_get",
     "A GET or HEAD has a body, usually because wrk.body was set and wrk.method was not."},
    {"script_never_called",
     "A function looks like a callback but is none, such as wrk.onResponse or a local request. Or there is a "
     "delay at a set rate."},
    {"script_unused_setting", "Nothing reads a member that the script sets, such as wrk.header."},
    {"script_unused_arguments", "There are arguments, but no init."},
    {"script_static",
     "The script changed wrk during the run, but has no request function to send the change."},
    {"script_without_host", "A request has no Host, usually because wrk.format was called at the top level."},
    {"script_lost_header",
     "The first request lacks a header from the command line. A table given to wrk.format replaces "
     "wrk.headers."},
    {"script_other_origin", "The script names another host or port than the one that its requests go to."},
    {"script_stopped", "The script stopped threads, so the load may have been less than was asked for."},
};

inline constexpr CodeAndMeaning kDiagnosisCodes[] = {
    {"slow_place", "One step, URL or address holds most of the slow requests, and far fewer of the others."},
    {"slow_connecting", "The slowest requests spent most of their time connecting, or in the TLS handshake."},
    {"stall", "Every request waited from one moment to another."},
    {"rate_stopped_following", "In a ramp, the rate stayed behind the load from some point on."},
    {"latency_grew", "The median rose steadily, to at least twice its first value."},
    {"server_at_cpu_limit",
     "The server's CPU time stayed at a whole number of cores. This needs --server_pid or --server_metrics."},
    {"failures_began", "From some moment on, most requests failed in the same way."},
};

/// A code that is in neither table does not compile, so the manual cannot lack it.
class FindingCode {
 public:
  consteval FindingCode(const char* code) : text(code) {
    for (const CodeAndMeaning& known : kWarningCodes) {
      if (known.first == text) return;
    }
    for (const CodeAndMeaning& known : kDiagnosisCodes) {
      if (known.first == text) return;
    }
    throw std::logic_error("add the code to a table in finding_codes.hpp");
  }

  std::string_view text;
};

}  // namespace hello::stats
