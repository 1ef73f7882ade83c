#include "scenario.hpp"

#include <fmt/format.h>

#include "base/units.hpp"

namespace hello::simulation {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed, 1) {}

  bool chance(double share) { return random_.fraction() < share; }
  std::uint32_t from(std::uint64_t low, std::uint64_t high) {
    return static_cast<std::uint32_t>(low + random_.below(high - low + 1));
  }
  /// Each order of magnitude is equally likely.
  double scale(double low, double high) { return low * std::pow(high / low, random_.fraction()); }
  Duration time(Duration low, Duration high) {
    const Duration time = from_seconds(scale(to_seconds(low), to_seconds(high)));
    // Round times make events coincide.
    return round_times_ && time > 1ms ? std::chrono::floor<std::chrono::milliseconds>(time) : time;
  }
  Period period(Duration run) { return {time(run / 20, run * 3 / 2), time(run / 30, run)}; }

 private:
  Random random_;
  bool round_times_ = chance(0.3);
};

void draw_load(Scenario& scenario, Dice& dice, Duration length, double requests) {
  load::RunShape& run = scenario.run;
  const double rate = requests / to_seconds(length);
  if (dice.chance(0.5)) {
    scenario.set_rate(dice.chance(0.3) ? std::ceil(rate / 10) * 10 : rate);
    if (dice.chance(0.4)) run.arrival = load::Arrival::kPoisson;
  }
  if (dice.chance(0.35)) run.count = dice.from(1, static_cast<std::uint64_t>(requests));
  if (!run.count || dice.chance(0.25)) run.duration = length;
  if (scenario.is_open_loop() && dice.chance(0.25)) {
    const double half = to_seconds(length / 2);
    scenario.stages = {{half, 0, rate}, {half, rate, rate * dice.scale(0.2, 2)}};
    run.duration = length / 2 * 2;
  }
  if (dice.chance(0.3)) run.warmup = dice.time(length / 10, length);
  run.warm_up_until_steady = run.warmup == 0s && length > 1500ms && dice.chance(0.3);
}

void draw_request_faults(ServerModel& server, Dice& dice, Duration length) {
  if (dice.chance(0.3)) server.workers = dice.from(1, 6);
  if (server.workers < 10 && dice.chance(0.4)) server.longest_queue = dice.from(0, 5);
  server.service_time_varies = dice.chance(0.6);
  if (dice.chance(0.2)) server.body_delay = dice.time(server.service_time / 10, server.service_time);
  if (dice.chance(0.2)) server.most_streams = dice.from(1, 3);
  for (double* share : {&server.never_answered, &server.slow_errors, &server.quick_errors, &server.resets}) {
    if (dice.chance(0.15)) *share = dice.scale(0.005, 0.3);
  }
  server.slow_error_time = dice.time(length / 20, length);
  for (Period* period : {&server.freeze, &server.outage, &server.error_burst}) {
    if (dice.chance(0.17)) *period = dice.period(length);
  }
}

void draw_connection_faults(ServerModel& server, Dice& dice, std::uint64_t connections, Duration length) {
  if (dice.chance(0.2)) server.handshake_time = dice.time(1ms, length / 3);
  server.one_handshake_at_a_time = dice.chance(0.5);
  server.kernel_accepts = dice.chance(0.4);
  if (dice.chance(0.15)) server.most_connections = dice.from(1, connections);
  server.excess = static_cast<ServerModel::Excess>(dice.from(0, 2));
  if (dice.chance(0.3)) server.requests_per_connection = dice.chance(0.3) ? 1 : dice.from(2, 20);
  server.close = static_cast<ServerModel::Close>(dice.from(0, 2));
}

std::string describe(const Period& period) {
  return fmt::format("at {} for {}", format_duration(period.start), format_duration(period.length));
}

/// A list of the clauses that apply.
struct Clauses {
  template <typename... Values>
  void add(bool applies, std::string_view format, const Values&... values) {
    if (applies) text += (text.empty() ? "" : ", ") + fmt::vformat(format, fmt::make_format_args(values...));
  }
  void add(std::string_view format, Duration time) { add(time > 0s, format, format_duration(time)); }
  void add(std::string_view format, const Period& period) {
    add(period.length > 0s, format, describe(period));
  }

  std::string text;
};

std::string describe(const ServerModel& server) {
  constexpr const char* kExcess[] = {"wait", "are refused", "are dropped"};
  constexpr const char* kClose[] = {"an announced close", "an unannounced close", "a reset"};
  Clauses words;
  words.add(true, "{} workers, {} streams", server.workers, server.most_streams);
  words.add(server.service_time_varies ? "about {} a request" : "{} a request", server.service_time);
  words.add(server.longest_queue != SIZE_MAX, "a queue of {}", server.longest_queue);
  words.add("bodies {} late", server.body_delay);
  words.add(server.never_answered > 0, "{:.3f} never answered", server.never_answered);
  words.add(server.slow_errors > 0, "{:.3f} get a 504 after {}", server.slow_errors,
            format_duration(server.slow_error_time));
  words.add(server.quick_errors > 0, "{:.3f} get a 500", server.quick_errors);
  words.add(server.resets > 0, "{:.3f} are reset", server.resets);
  words.add("frozen {}", server.freeze);
  words.add("down {}", server.outage);
  words.add("only 503s {}", server.error_burst);
  words.add(server.one_handshake_at_a_time ? "handshakes of {} in turn" : "handshakes of {}",
            server.handshake_time);
  words.add(server.kernel_accepts, "the kernel accepts at once");
  words.add(server.most_connections != SIZE_MAX, "connections beyond {} {}", server.most_connections,
            kExcess[static_cast<int>(server.excess)]);
  words.add(server.requests_per_connection != UINT64_MAX, "{} after {} requests",
            kClose[static_cast<int>(server.close)], server.requests_per_connection);
  return words.text;
}

}  // namespace

Scenario draw_scenario(std::uint64_t seed) {
  Dice dice(seed);
  Scenario scenario;
  load::RunShape& run = scenario.run;
  run.seed = seed;
  run.connections = dice.from(1, 6);
  run.threads = dice.from(1, 3);
  if (dice.chance(0.4)) run.in_flight = dice.from(2, 4);
  scenario.http2 = dice.chance(0.4);
  scenario.keep_alive = run.in_flight > 1 || dice.chance(0.8);
  scenario.resend = dice.chance(0.3);
  if (dice.chance(0.3)) scenario.steps = dice.from(2, 3);
  if (dice.chance(0.3)) scenario.upload_size = dice.from(1, 300);

  const Duration length = dice.time(200ms, 3s);
  const double requests = dice.scale(30, 300);
  draw_load(scenario, dice, length, requests);
  // A closed loop with this round trip sends about that many requests.
  const Duration round_trip =
      from_seconds(to_seconds(length) * static_cast<double>(run.connections * run.in_flight) / requests);
  scenario.link_delay = dice.time(round_trip / 50, round_trip / 5);
  scenario.server.service_time = dice.time(round_trip / 4, round_trip);
  scenario.timeout = 4 * scenario.link_delay + dice.time(round_trip, 2 * std::max(length, round_trip));
  if (dice.chance(0.25)) scenario.pause = dice.time(round_trip / 4, round_trip * 3);
  if (dice.chance(0.12)) scenario.generator_freeze = dice.period(length);
  if (dice.chance(0.08)) scenario.interruption = dice.time(length / 20, length * 2);
  draw_request_faults(scenario.server, dice, length);
  draw_connection_faults(scenario.server, dice, run.connections, length);
  return scenario;
}

std::string describe(const Scenario& scenario) {
  const load::RunShape& run = scenario.run;
  Clauses words;
  words.add(true, "HTTP/{}, {} connections, {} in flight, {} threads", scenario.http2 ? "2" : "1.1",
            run.connections, run.in_flight, scenario.threads());
  words.add(!scenario.is_open_loop(), "a closed loop");
  for (const load::Stage& stage : scenario.stages)
    words.add(true, "{:.1f} to {:.1f} a second over {:.3g} s", stage.from, stage.to, stage.seconds);
  words.add(run.arrival == load::Arrival::kPoisson, "Poisson arrivals");
  words.add(run.count.has_value(), "{} requests", run.count.value_or(0));
  words.add("for {}", run.duration.value_or(0s));
  words.add("a warm-up of {}", run.warmup);
  words.add(run.warm_up_until_steady, "a warm-up until steady");
  words.add("a timeout of {}", scenario.timeout);
  words.add(!scenario.keep_alive, "no keep-alive");
  words.add(scenario.resend, "--resend");
  words.add(scenario.steps > 0, "{} steps", scenario.steps);
  words.add("pauses of up to {}", scenario.pause);
  words.add(scenario.upload_size > 0, "POSTs of {} bytes", scenario.upload_size);
  words.add("frozen {}", scenario.generator_freeze);
  words.add("and again every {}", scenario.generator_freeze_repeats);
  words.add("interrupted at {}", scenario.interruption.value_or(0s));
  return fmt::format("The generator: {}.\nThe link: {} each way.\nThe server: {}.", words.text,
                     format_duration(scenario.link_delay), describe(scenario.server));
}

}  // namespace hello::simulation
