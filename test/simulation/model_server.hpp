#pragma once

#include "scenario.hpp"
#include "server_log.hpp"
#include "simulation/simulation.hpp"
#include "wire.hpp"

namespace hello::simulation {

/// Serves port 80 of a simulation as the scenario's `ServerModel` says, and logs all that it sees and does.
/// The simulation must not run on after the server is gone.
class ModelServer {
 public:
  ModelServer(net::Simulation& simulation, const Scenario& scenario, ServerLog& log);

 private:
  struct Connection;

  struct Job {
    Connection* connection;
    Wire::Request request;
    Arrival* arrival;
  };

  struct Connection {
    net::IncomingConnection incoming;
    SocketLog& log;
    std::unique_ptr<Wire> wire;
    std::unique_ptr<net::Socket> socket;
    bool admitted = false;  ///< It counts towards the limit on connections.
    bool served = false;    ///< Its handshake is over.
    std::deque<Job> unread;
    std::uint64_t requests = 0;
    std::uint64_t responses = 0;
    TimePoint close_announced = kNever;

    bool is_over() const { return log.ended != kNever || log.client_close_arrived != kNever; }
  };

  TimePoint now() const { return simulation_.now(); }
  bool is_during(const Period& period) const;
  /// Runs `action` after `delay`, or when the server thaws if it is frozen then.
  void after(Duration delay, std::function<void()> action);

  void on_attempt(net::IncomingConnection incoming);
  void admit_waiting();
  void accept(Connection& connection);
  void on_captured(Connection& connection, std::string_view bytes);
  void send(Connection& connection, const std::string& bytes);
  void end(Connection& connection, bool with_reset);
  void release(Connection& connection);

  void read_requests(Connection& connection);
  void announce_close(Connection& connection);
  void process(const Job& job);
  void work();
  void respond(const Job& job, int status);
  void on_responded(Connection& connection);

  net::Simulation& simulation_;
  const ServerModel& model_;
  const bool http2_;
  ServerLog& log_;
  const TimePoint launch_ = now();
  Random random_;
  std::unique_ptr<net::EventLoop> loop_ = simulation_.make_loop();
  std::deque<Connection> connections_;
  std::deque<Connection*> waiting_;
  std::size_t admitted_ = 0;
  TimePoint last_handshake_end_;
  std::deque<Job> queue_;
  std::size_t busy_workers_ = 0;
};

}  // namespace hello::simulation
