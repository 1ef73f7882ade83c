#include "trial.hpp"

#include "base/errors.hpp"
#include "engine/runner.hpp"
#include "model_server.hpp"
#include "workloads/http/request.hpp"

namespace hello::simulation {
namespace {

/// No scenario takes this long, unless the generator hangs.
constexpr Duration kLongestRun = 1h;

/// Goes round the steps, puts each request's number in its target, and keeps the diary.
class DiaryUser final : public load::RequestUser<> {
 public:
  DiaryUser(const net::Simulation& simulation, Trial& trial, const load::RequestBasis& basis,
            std::size_t index)
      : RequestUser(basis),
        simulation_(simulation),
        scenario_(trial.scenario),
        diary_(trial.diary),
        index_(index),
        random_(scenario_.run.seed, 100 + index),
        upload_(scenario_.upload_size, 'u') {
    request_.method = upload_.empty() ? "GET" : "POST";
    request_.headers.add("Host", "model");
    request_.body = http::Body(upload_);
  }

  load::Action next() override {
    const TimePoint now = simulation_.now();
    if (DiaryEntry* entry = std::exchange(entry_, nullptr)) {
      entry->ended = now;
      if (scenario_.pause > 0s) {
        const Duration pause = scenario_.pause / static_cast<int>(1 + random_.below(3));
        diary_.pauses[index_].push_back({now, now + pause});
        return load::Wait{pause};
      }
    }
    diary_.left_waiting[index_] = now;
    return load::Send{.continues_round = step_ > 0};
  }

  load::PreparedRequest prepare(std::uint64_t number) override {
    entry_ = &diary_.requests.emplace_back(DiaryEntry{
        number, index_, step_, std::exchange(diary_.left_waiting[index_], kNever), simulation_.now()});
    if (++step_ >= scenario_.steps) step_ = 0;
    request_.target = "/" + std::to_string(number);
    return {&request_, &expectation_, entry_->step};
  }

  load::Ended ended() override { return step_ == 0 ? load::Ended::kRound : load::Ended::kNothing; }

 private:
  const net::Simulation& simulation_;
  const Scenario& scenario_;
  Diary& diary_;
  const std::size_t index_;
  Random random_;
  const std::string upload_;
  http::ClientRequest request_;
  load::Expectation expectation_;
  DiaryEntry* entry_ = nullptr;
  std::size_t step_ = 0;
};

class DiaryWorkload final : public load::Workload {
 public:
  DiaryWorkload(const net::Simulation& simulation, Trial& trial) : simulation_(simulation), trial_(trial) {
    const std::size_t users = trial.scenario.run.connections * trial.scenario.run.in_flight;
    trial.diary.pauses.resize(users);
    trial.diary.left_waiting.resize(users, kNever);
    traits.has_rounds = trial.scenario.steps > 0;
  }

  std::unique_ptr<load::User> make_user(UserPlace place) const override {
    return std::make_unique<DiaryUser>(simulation_, trial_, basis_, place.index);
  }

  std::vector<std::string> step_names() const override {
    std::vector<std::string> names(trial_.scenario.steps);
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = "step" + std::to_string(i);
    return names;
  }

 private:
  const net::Simulation& simulation_;
  Trial& trial_;
  load::RequestBasis basis_;
};

http::Target target_of(const Scenario& scenario) {
  return http::Target({.url = {.host = "127.0.0.1"},
                       .http2 = scenario.http2,
                       .keep_alive = scenario.keep_alive,
                       .resend = scenario.resend,
                       .timeout = scenario.timeout});
}

std::vector<Span> generator_freezes(const Scenario& scenario, TimePoint launch) {
  if (scenario.generator_freeze.length == 0s) return {};
  if (scenario.later_generator_freeze.length > 0s)
    return {scenario.generator_freeze.after(launch), scenario.later_generator_freeze.after(launch)};
  std::vector<Span> freezes(scenario.generator_freeze_repeats > 0s ? 100 : 1);
  for (Span& freeze : freezes) {
    freeze = scenario.generator_freeze.after(launch);
    launch += scenario.generator_freeze_repeats;
  }
  return freezes;
}

}  // namespace

Trial simulate(const Scenario& scenario) {
  net::Simulation simulation({.delay = scenario.link_delay, .stamps_arrivals = scenario.stamps_arrivals});
  Trial trial{.scenario = scenario, .launch = simulation.now()};
  ModelServer server(simulation, scenario, trial.log);

  const std::unique_ptr<net::EventLoop> main_loop = simulation.make_loop();
  std::vector<net::EventLoop*> loops{main_loop.get()};
  trial.generator_freezes = generator_freezes(scenario, trial.launch);
  for (const Span& freeze : trial.generator_freezes) {
    simulation.at(freeze.start, [&, freeze] {
      for (net::EventLoop* loop : loops) simulation.freeze(*loop, freeze.end - freeze.start);
    });
  }
  const TimePoint interruption = trial.launch + scenario.interruption.value_or(kLongestRun);
  simulation.at(interruption, [&] { main_loop->stop(); });

  const auto make_loop = [&] {
    std::unique_ptr<net::EventLoop> loop = simulation.make_loop();
    loops.push_back(loop.get());
    return loop;
  };
  const auto note_phases = [&](const load::Phases& phases) {
    trial.interrupted = phases.interrupted().value_or(kNever);
    if (phases.interrupted()) return;
    trial.warmup = phases.warmup();
    trial.window = phases.window();
  };
  load::RunShape settings = scenario.run;
  if (scenario.is_open_loop()) settings.rate.emplace(scenario.stages);
  try {
    trial.result = load::run_in({.loop = *main_loop,
                                 .make_loop = make_loop,
                                 .is_interrupted = [&] { return simulation.now() >= interruption; },
                                 .on_phases = note_phases},
                                settings, target_of(scenario), DiaryWorkload(simulation, trial));
  } catch (const StartError&) {
    trial.result.reset();
  }
  trial.finish = simulation.now();
  loops.clear();
  simulation.run_for(scenario.link_delay);  // What is still on the link reaches the log.
  return trial;
}

}  // namespace hello::simulation
