#pragma once

#include <memory>

#include "load/link.hpp"
#include "load/request_numbers.hpp"
#include "load/run_settings.hpp"

namespace hello::load {

/// Decides when one thread's requests start, and on which link.
class Pacer {
 public:
  /// What a pacer works with. All of it outlives the pacer.
  struct Context {
    const RunSettings& settings;
    Shard thread;
    Duration timeout;
    net::EventLoop& loop;
    const std::vector<std::unique_ptr<Link>>& links;
    RequestNumbers::Batch& numbers;
    Recorder& recorder;
  };

  /// The stretch of time in which requests fall due. `end` may be kNever.
  struct Phase {
    TimePoint start;
    TimePoint end;
    bool is_warmup = false;
  };

  virtual ~Pacer() = default;

  /// Starts a phase in place of any before it. Its start has come.
  virtual void begin(const Phase& phase) = 0;
  virtual void end_at(TimePoint end) = 0;

  /// The link may have room for requests.
  virtual void offer(Link& link, TimePoint now) = 0;

  /// No connection is open, and the link could not make one: charges that to a request, if one is due.
  virtual void blame(Link& link, const http::Failure& failure, TimePoint now) = 0;

  /// Whether every request of the phase has been started or given up.
  virtual bool finished(TimePoint now) const = 0;

  /// Whether that is because the count was reached.
  virtual bool count_reached() const = 0;

  /// Records the requests that were due by `due_by`, and still wait, as unsent.
  virtual void drop_backlog(TimePoint /*due_by*/, TimePoint /*now*/) {}
};

/// Starts a request whenever a lane is free.
std::unique_ptr<Pacer> make_closed_loop(const Pacer::Context& context);

/// Starts requests by the schedule, late if no lane is free.
std::unique_ptr<Pacer> make_open_loop(const Pacer::Context& context);

}  // namespace hello::load
