#include <fmt/format.h>

#include <deque>

#include "base/process.hpp"
#include "cli/flag_warnings.hpp"
#include "engine/run_settings.hpp"
#include "generator/plan/options.hpp"
#include "workloads/script/addresses.hpp"
#include "workloads/script/done.hpp"
#include "workloads/script/lua_stack.hpp"
#include "workloads/script/script_thread.hpp"
#include "workloads/script/script_user.hpp"
#include "workloads/script/thread_object.hpp"

namespace hello::load::script {
namespace {

/// A script's Lua states, which last through all runs of a plan, and their life before and after those.
class States {
 public:
  States(const WorkloadSettings& settings, const http::Target& target) : script(settings, target) {}
  States(const States&) = delete;
  States& operator=(const States&) = delete;
  ~States() { close(); }

  /// Throws a ScriptError.
  void start() {
    const http::Target& target = script.target;
    main_.emplace(script, 0);
    // Only `setup` could use the trial connections, which a server may count or log.
    const std::vector<net::Endpoint> addresses =
        main_->defines("setup") ? answering_addresses(target) : target.endpoints;
    push_addresses(main_->lua(), addresses);
    pop_into_member(main_->lua(), "addrs");
    for (std::uint32_t rank = 0; rank < script.settings.threads; ++rank) {
      ScriptThread& thread = threads.emplace_back(script, rank, addresses.front());
      if (rank == 0) warn_of_replaced_request(thread.state());
      set_up(thread);
      thread.initialize();
      if (rank > 0) continue;
      warn_of_unused_definitions(thread.state());
      batch_size = count_requests(thread);
    }
  }

  /// Throws a ScriptError.
  void finish(const stats::Result& result) {
    if (threads.front().static_batch_is_stale()) {
      script.warn("script_static",
                  "The script changed wrk during the run, but without a request() function the first request "
                  "is sent every time.");
    }
    call_done(*main_, result);
  }

  /// The main state goes first, since its thread objects point at the others.
  void close() {
    if (main_) main_->close();
    for (ScriptThread& thread : threads) thread.state().close();
  }

  Script script;
  std::deque<ScriptThread> threads;
  std::size_t batch_size = 1;

 private:
  void set_up(ScriptThread& thread) {
    const Interpreter::Running running(*main_, Callback::kSetup);
    push_thread_object(main_->lua(), thread);
    main_->call_member("setup", 1, 0);
  }

  /// As in wrk, the result of this call of `request` is never sent.
  static std::size_t count_requests(ScriptThread& thread) {
    if (const Batch* batch = thread.static_batch()) return batch->size();
    Batch trial;
    const ScriptThread::ConnectionTable connection = thread.add_connection();
    thread.request(connection, trial);
    thread.remove_connection(connection);
    return std::max<std::size_t>(1, trial.size());
  }

  std::optional<WrkState> main_;
};

/// They are shared with the thread that runs the script, since that may never come back.
std::shared_ptr<States> start_states(const WorkloadSettings& settings, const http::Target& target) {
  auto states = std::make_shared<States>(settings, target);
  states->script.watchdog.supervise([states] { states->start(); });
  return states;
}

/// Runs `done` unless the script has failed, and closes the states. An error is noted in the script.
void end_states(const std::shared_ptr<States>& states, const stats::Result& result) {
  Script& script = states->script;
  try {
    script.watchdog.supervise([states, result] {
      try {
        if (states->script.first_error().empty()) states->finish(result);
      } catch (const ScriptError& error) {
        states->script.note_error(error.what());
      }
      states->close();
    });
  } catch (const ScriptError& error) {
    script.note_error(error.what());
  }
}

class ScriptWorkload final : public Workload {
 public:
  ScriptWorkload(const WorkloadSettings& settings, const http::Target& target)
      : shared_states_(start_states(settings, target)), newest_connections_(states_.threads.size()) {
    const WorkloadSettings& kept = states_.script.workload;
    Expectation& expectation = sending_.expectation;
    expectation = {.statuses = kept.expected_statuses, .body_contains = kept.expected_text};
    if (kept.expected_body) expectation.body = http::Body(*kept.expected_body);
    expectation.keep_headers = std::ranges::any_of(states_.threads, &ScriptThread::has_response);
    expectation.keep_body = expectation.keep_headers ? kLargestBody : 0;
    // The result will have them too, but by then a long run has been wasted.
    if (!owns_process()) return;
    for (const stats::Warning& warning : states_.script.warnings()) print_warning(warning.message);
  }

  void begin_run(RunSettings& settings) const override {
    Script& script = states_.script;
    if (const std::string error = script.first_error(); !error.empty()) throw StartError(error);
    // A simulated user sends one request at a time.
    sending_.is_joined = states_.batch_size > 1 && !settings.users;
    if (sending_.is_joined) settings.in_flight = joined_in_flight(settings);
    sending_.users_per_connection = settings.in_flight;
    sending_.is_open_loop = settings.rate.has_value();
    if (sending_.is_open_loop && states_.threads.front().has_delay()) {
      script.warn(
          "script_never_called",
          "The script's delay() is not called at a set rate, which alone says when requests are due.");
    }
  }

  std::unique_ptr<User> make_user(std::uint64_t index) const override {
    return make_user_on_thread(0, index);
  }

  /// The users of one connection are made one after another.
  std::unique_ptr<User> make_user_on_thread(std::uint32_t thread, std::uint64_t index) const override {
    std::shared_ptr<ScriptConnection> connection = newest_connections_[thread].lock();
    if (!connection || index % sending_.users_per_connection == 0)
      newest_connections_[thread] = connection = make_connection(states_.threads[thread], sending_);
    return make_script_user(std::move(connection));
  }

  http::Target target_of_thread(std::uint32_t thread, const http::Target& /*target*/) const override {
    return states_.threads[thread].target();
  }

  bool checks_body() const override {
    return states_.threads.front().checks_bodies() || sending_.expectation.body ||
           !sending_.expectation.body_contains.empty();
  }

  Steps steps() const override {
    const auto may_name_steps = [](ScriptThread& thread) {
      return thread.static_batch() == nullptr || !thread.state().default_step.empty();
    };
    return std::ranges::any_of(states_.threads, may_name_steps) ? Steps::kNamedInRun : Steps::kFew;
  }

  void describe(stats::Config& config) const override {
    if (sending_.is_joined) config["in_flight"] = static_cast<std::int64_t>(states_.batch_size);
  }

  void conclude(stats::Result& result) const override {
    Script& script = states_.script;
    end_states(shared_states_, result);
    for (stats::Warning& warning : script.warnings()) result.warnings.push_back(std::move(warning));
    for (stats::Warning& warning : take_warnings()) {
      if (!result.has_warning(warning.code)) result.warnings.push_back(std::move(warning));
    }
    if (const std::string error = script.first_error(); !error.empty()) {
      result.complete = false;
      result.internal_error = error;
    }
  }

  /// Each run gets these two, so that a search for the highest rate can end at once.
  std::vector<stats::Warning> take_warnings() const override {
    std::vector<stats::Warning> warnings;
    if (const auto stopped = std::ranges::count_if(states_.threads, &ScriptThread::is_stopped)) {
      warnings.push_back({"script_stopped", fmt::format("The script stopped {} of the {} threads.", stopped,
                                                        states_.threads.size())});
    }
    if (!states_.script.first_error().empty())
      warnings.push_back({"script_failed", "The script failed, so this run cannot pass."});
    return warnings;
  }

 private:
  std::uint32_t joined_in_flight(const RunSettings& settings) const {
    const std::size_t joined = states_.batch_size;
    const auto refuse = [&](std::string_view why) {
      throw UsageError(fmt::format("--script joins {} requests, {}", joined, why));
    };
    if (settings.in_flight != 1 && settings.in_flight != joined) refuse("so leave out --in_flight");
    if (joined > kInFlightBounds.most) refuse(fmt::format("over the limit of {}", kInFlightBounds.most));
    if (joined * settings.shard.share_of(settings.connections) > kMostInFlight)
      refuse(fmt::format("and times --num_connections that is over the limit of {}", kMostInFlight));
    return static_cast<std::uint32_t>(joined);
  }

  // Each thread uses only its own elements, and the rest changes only between runs.
  const std::shared_ptr<States> shared_states_;
  States& states_ = *shared_states_;
  mutable Sending sending_;
  mutable std::vector<std::weak_ptr<ScriptConnection>> newest_connections_;
};

}  // namespace

std::unique_ptr<Workload> make_script_workload(const WorkloadSettings& settings, const http::Target& target) {
  return std::make_unique<ScriptWorkload>(settings, target);
}

}  // namespace hello::load::script
