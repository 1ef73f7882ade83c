#include <fmt/format.h>

#include <deque>

#include "base/process.hpp"
#include "cli/flag_values.hpp"
#include "engine/settings.hpp"
#include "workloads/common/http_workload.hpp"
#include "workloads/lua/lua_stack.hpp"
#include "workloads/script/script_thread.hpp"
#include "workloads/script/script_user.hpp"
#include "workloads/script/wrk_state.hpp"

namespace hello::load::script {
namespace {

/// A script's Lua states, which last through all runs of a plan, and their life before and after those.
class States {
 public:
  States(const ScriptSettings& settings, const http::Target& target) : script(settings, target) {}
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

class ScriptWorkload final : public HttpWorkload {
 public:
  ScriptWorkload(Planning& planning, ScriptSettings settings)
      : HttpWorkload(planning), settings_(std::move(settings)) {
    sending_.expectation = checks_.expectation();
    if (!planning.arguments.given(kExpectStatus)) sending_.expectation.statuses = StatusSet("1xx,2xx,3xx");
    planning.config["expect_status"] = sending_.expectation.statuses.text();
    planning.digest.add("script", settings_.source.text);
    traits.steps = Steps::kNamedInRun;
    traits.has_fixed_steps = false;
  }

  /// Runs the script as far as wrk does before its first request.
  void get_ready(const http::Target& target) override {
    const http::ClientSettings& client = target.settings;
    settings_.basis = basis_;
    settings_.body = body_.bytes;
    // A browser adds headers, and a proxy would forward a whole URL to whatever origin it names.
    settings_.sends_raw_bytes = !client.http2 && !basis_.browser.any() && (!client.proxy || client.tunnels());
    const auto states = std::make_shared<States>(settings_, target);
    states->script.watchdog.supervise([states] { states->start(); });
    states_ = states;
    std::deque<ScriptThread>& threads = states_->threads;
    newest_connections_.resize(threads.size());

    Expectation& expectation = sending_.expectation;
    expectation.keep_headers = std::ranges::any_of(threads, &ScriptThread::has_response);
    expectation.keep_body = expectation.keep_headers ? kLargestBody : 0;
    require(expectation.keep_headers || !states_->script.usage.reads("wrk.fail"),
            settings_.source.file +
                " uses wrk.fail, but has no global function named response, so its checks would never run");
    traits.checks_body = traits.checks_body || threads.front().checks_bodies();
    const auto may_name_steps = [](ScriptThread& thread) {
      return thread.static_batch() == nullptr || !thread.state().default_step.empty();
    };
    if (std::ranges::none_of(threads, may_name_steps)) traits.steps = Steps::kFew;
    HttpWorkload::get_ready(target);
    // The result will have them too, but by then a long run has been wasted.
    if (!owns_process()) return;
    for (const stats::Finding& warning : states_->script.warnings()) print_warning(warning.message);
  }

  void begin_run(LoadSettings& settings) override {
    Script& script = states_->script;
    if (const std::string error = script.first_error(); !error.empty()) throw StartError(error);
    // A simulated user sends one request at a time.
    sending_.is_joined = states_->batch_size > 1 && !settings.has_own_users();
    if (sending_.is_joined) {
      settings.in_flight = joined_in_flight(settings);
      traits.settings["in_flight"] = std::int64_t{settings.in_flight};
    }
    sending_.users_per_connection = settings.in_flight;
    sending_.is_open_loop = settings.request_rate() != nullptr;
    if (sending_.is_open_loop && states_->threads.front().has_delay()) {
      script.warn(
          "script_never_called",
          "The script's delay() is not called at a set rate, which alone says when requests are due.");
    }
  }

  /// The users of one connection are made one after another.
  std::unique_ptr<User> make_user(UserPlace place) const override {
    const auto [index, thread] = place;
    std::shared_ptr<ScriptConnection> connection = newest_connections_[thread].lock();
    if (!connection || index % sending_.users_per_connection == 0)
      newest_connections_[thread] = connection = make_connection(states_->threads[thread], sending_);
    return make_script_user(basis_, std::move(connection));
  }

  http::Target target_of_thread(std::uint32_t thread, const http::Target& /*target*/) const override {
    return states_->threads[thread].target();
  }

  /// Reports a stopped or failed script after each run, so that a search can end at once.
  void end_run(stats::Result& result) override {
    const auto add = [&](stats::Finding finding) {
      std::erase_if(result.findings,
                    [&](const stats::Finding& earlier) { return earlier.code == finding.code; });
      result.findings.push_back(std::move(finding));
    };
    if (const auto stopped = std::ranges::count_if(states_->threads, &ScriptThread::is_stopped)) {
      add({"script_stopped",
           fmt::format("the script stopped {} of the {} threads", stopped, states_->threads.size()),
           stats::Finding::Effect::kEndsSearch});
    }
    states_->script.blame(result);
  }

  void conclude(stats::Result& result) override {
    end_states(states_, result);
    std::ranges::move(states_->script.warnings(), std::back_inserter(result.findings));
    end_run(result);
  }

 private:
  std::uint32_t joined_in_flight(const LoadSettings& settings) const {
    const std::size_t joined = states_->batch_size;
    const auto refuse = [&](std::string_view why) {
      throw UsageError(fmt::format("--script joins {} requests, {}", joined, why));
    };
    if (settings.in_flight != 1 && settings.in_flight != joined) refuse("so leave out --in_flight");
    if (joined > kMostInFlightOnEach) refuse(fmt::format("over the limit of {}", kMostInFlightOnEach));
    if (joined * settings.own_connections() > kMostInFlight)
      refuse(fmt::format("and times --num_connections that is over the limit of {}", kMostInFlight));
    return static_cast<std::uint32_t>(joined);
  }

  // Each thread uses only its own elements, and the rest changes only between runs.
  ScriptSettings settings_;
  std::shared_ptr<States> states_;  ///< Shared with the thread that runs the script, which may never return.
  Sending sending_;
  mutable std::vector<std::weak_ptr<ScriptConnection>> newest_connections_;
};

}  // namespace

std::unique_ptr<Workload> make_script_workload(Planning& planning, ScriptSettings settings) {
  return std::make_unique<ScriptWorkload>(planning, std::move(settings));
}

}  // namespace hello::load::script
