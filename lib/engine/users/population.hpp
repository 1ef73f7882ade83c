#pragma once

#include <deque>
#include <memory>

#include "engine/session.hpp"
#include "engine/workload.hpp"

namespace hello::load {

/// Decides when one thread's users come and go, and gives each a connection. It starts with one vacant
/// connection, which opens before the run to show that the server can be reached, and adds others as needed.
class Population {
 public:
  /// All of it outlives the population.
  struct Context {
    const RunSettings& run;
    const LoadSettings& settings;
    const Workload& workload;
    const Phases& phases;
    Shard thread;
    ThreadContext& shared;
    std::deque<Session>& sessions;
  };

  explicit Population(const Context& context);
  virtual ~Population() = default;

  /// `start` is that of the warm-up, or else of the window.
  void begin(TimePoint start);
  /// The window is over. Those that were due in it get their last chance, and then it halts.
  void stop(TimePoint now);
  /// Nobody comes or is sent away after this.
  void halt();
  /// Whether `stop` is under way, so that the thread must not end yet.
  bool is_catching_up() const { return is_stopping_; }

  /// The connection has nothing in flight, so its user may have gone.
  void on_idle(Session& session, TimePoint now);
  /// Whether nobody is there, and nobody will come.
  bool is_over() const { return present_ == 0 && start_ != kNever && (is_out_of_data() || !expects_more()); }

 protected:
  /// Does what is due by `now`, and returns when to look again.
  virtual TimePoint catch_up(TimePoint now) = 0;
  virtual bool expects_more() const = 0;
  virtual void on_vacated(Session& /*session*/) {}
  virtual void on_stop(TimePoint /*now*/) {}

  /// When `seconds` have passed since the start. kNever if that is after the window.
  TimePoint time_at(double seconds) const;
  Session& add_session() { return context_.sessions.emplace_back(context_.shared, Session::kVacant); }
  void admit(Session& session, std::uint64_t index, UserAgent::Stay stay, TimePoint due, TimePoint now);
  void look_again_soon() {
    if (is_running_) timer_.start_soon();
  }
  /// Whether it may go on admitting. Each user that starts may end the run.
  bool is_running() const { return is_running_ && !is_out_of_data(); }

  const Context context_;
  TimePoint start_ = kNever;

 private:
  bool is_out_of_data() const { return !context_.shared.out_of_data.empty(); }
  void on_timer();

  net::Timer timer_;
  std::uint64_t present_ = 0;
  bool is_running_ = false;
  bool is_stopping_ = false;
};

/// A fixed or a changing number of users.
std::unique_ptr<Population> make_residents(const Population::Context& context);
/// Users that arrive at a rate.
std::unique_ptr<Population> make_arrivals(const Population::Context& context);

}  // namespace hello::load
