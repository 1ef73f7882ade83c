#include "model_server.hpp"

namespace hello::simulation {

using Close = ServerModel::Close;

ModelServer::ModelServer(net::Simulation& simulation, const Scenario& scenario, ServerLog& log)
    : simulation_(simulation),
      model_(scenario.server),
      http2_(scenario.http2),
      log_(log),
      random_(scenario.run.seed, 2) {
  simulation.listen(80, [this](net::IncomingConnection incoming) { on_attempt(std::move(incoming)); });
  if (model_.outage.length == 0s) return;
  simulation.at(launch_ + model_.outage.start, [this] {
    waiting_.clear();
    for (Connection& connection : connections_) end(connection, random_.below(2) == 0);
  });
}

bool ModelServer::is_during(const Period& period) const {
  const Span span = period.after(launch_);
  return span.start <= now() && now() < span.end;
}

void ModelServer::after(Duration delay, std::function<void()> action) {
  if (delay > 0s) {
    simulation_.at(now() + delay, [this, action = std::move(action)] { after(0s, action); });
  } else if (is_during(model_.freeze)) {
    simulation_.at(model_.freeze.after(launch_).end, std::move(action));
  } else {
    action();
  }
}

void ModelServer::on_attempt(net::IncomingConnection incoming) {
  Connection& connection = connections_.emplace_back(
      Connection{std::move(incoming), log_.sockets.emplace_back(SocketLog{now()}), make_wire(http2_)});
  connection.incoming.capture(
      [this, &connection](std::string_view bytes) { on_captured(connection, bytes); });
  const bool is_excess = admitted_ >= model_.most_connections && model_.excess != ServerModel::Excess::kWaits;
  if (is_during(model_.outage) || (is_excess && model_.excess == ServerModel::Excess::kIsRefused))
    return end(connection, false);
  if (model_.kernel_accepts || is_excess) accept(connection);
  if (is_excess) return end(connection, false);
  waiting_.push_back(&connection);
  admit_waiting();
}

void ModelServer::admit_waiting() {
  while (!waiting_.empty() && admitted_ < model_.most_connections) {
    Connection& connection = *waiting_.front();
    waiting_.pop_front();
    if (connection.is_over()) continue;
    connection.admitted = true;
    ++admitted_;
    const TimePoint start = model_.one_handshake_at_a_time ? std::max(now(), last_handshake_end_) : now();
    last_handshake_end_ = start + model_.handshake_time;
    after(last_handshake_end_ - now(), [this, &connection] {
      if (connection.is_over()) return;
      if (!connection.socket) accept(connection);
      if (http2_) {
        send(connection, settings_frames(model_.most_streams));
        connection.log.ready = now();
      }
      connection.served = true;
      read_requests(connection);
    });
  }
}

void ModelServer::accept(Connection& connection) {
  connection.socket = connection.incoming.accept(*loop_);
  if (!http2_) connection.log.ready = now();
}

void ModelServer::on_captured(Connection& connection, std::string_view bytes) {
  if (bytes.empty()) {
    connection.log.client_close_arrived = now();
    return release(connection);
  }
  if (connection.socket) {
    // Left unread, the bytes would turn a close into a reset.
    connection.socket->receive(loop_->scratch().received);
    connection.log.received.push_back({now(), bytes.size()});
  }
  for (const Wire::Request& request : connection.wire->read(bytes)) {
    Arrival& arrival =
        log_.arrivals[request.number].emplace_back(Arrival{.socket = &connection.log,
                                                           .time = now(),
                                                           .turned_away = connection.close_announced,
                                                           .request_size = request.body_size});
    connection.unread.push_back({&connection, request, &arrival});
  }
  after(0s, [this, &connection] { read_requests(connection); });
}

void ModelServer::send(Connection& connection, const std::string& bytes) {
  if (connection.socket->send(bytes, {}, false) > 0) connection.log.sent.push_back({now(), bytes.size()});
}

void ModelServer::end(Connection& connection, bool with_reset) {
  if (connection.is_over()) return;
  connection.log.ended = now();
  connection.log.was_reset = with_reset;
  if (!connection.socket) {
    connection.incoming.refuse();
  } else if (with_reset) {
    connection.socket->reset_on_close();
  }
  release(connection);
}

void ModelServer::release(Connection& connection) {
  connection.socket.reset();
  if (!std::exchange(connection.admitted, false)) return;
  --admitted_;
  admit_waiting();
}

void ModelServer::read_requests(Connection& connection) {
  // In HTTP/1.1 it takes a connection's requests one after another.
  while (connection.served && !connection.is_over() && connection.close_announced == kNever &&
         !connection.unread.empty() && (http2_ || connection.requests == connection.responses)) {
    const Job job = connection.unread.front();
    connection.unread.pop_front();
    if (++connection.requests == model_.requests_per_connection && http2_ &&
        model_.close == Close::kAnnounced) {
      send(connection, goaway_frame(job.request.stream));
      announce_close(connection);
    }
    process(job);
  }
}

void ModelServer::announce_close(Connection& connection) {
  connection.close_announced = now();
  for (const Job& job : connection.unread) job.arrival->turned_away = now();
}

void ModelServer::process(const Job& job) {
  job.arrival->processed = true;
  const auto happens = [this](double share) { return random_.fraction() < share; };
  if (happens(model_.never_answered)) return;
  if (happens(model_.slow_errors)) return after(model_.slow_error_time, [this, job] { respond(job, 504); });
  if (happens(model_.quick_errors)) return respond(job, 500);
  if (happens(model_.resets)) {
    if (!http2_) return end(*job.connection, true);
    send(*job.connection, reset_frame(job.request.stream));
    job.arrival->stream_reset = now();
    return on_responded(*job.connection);
  }
  if (is_during(model_.error_burst) ||
      (busy_workers_ == model_.workers && queue_.size() >= model_.longest_queue))
    return respond(job, 503);
  queue_.push_back(job);
  work();
}

void ModelServer::work() {
  if (queue_.empty() || busy_workers_ == model_.workers) return;
  ++busy_workers_;
  const Job job = queue_.front();
  queue_.pop_front();
  const double factor = model_.service_time_varies ? 0.1 + 0.9 * random_.exponential() : 1;
  after(from_seconds(to_seconds(model_.service_time) * factor), [this, job] {
    --busy_workers_;
    work();
    respond(job, 200);
  });
}

void ModelServer::respond(const Job& job, int status) {
  Connection& connection = *job.connection;
  if (connection.is_over()) return;
  const bool closes =
      !http2_ && (job.request.asks_to_close || (model_.close == Close::kAnnounced &&
                                                connection.requests == model_.requests_per_connection));
  job.arrival->status = status;
  job.arrival->response_size = 1 + random_.below(200);
  job.arrival->head_sent = now();
  send(connection, connection.wire->head(job.request.stream, status, job.arrival->response_size, closes));
  if (closes) announce_close(connection);
  after(model_.body_delay, [this, job, &connection] {
    if (connection.is_over()) return;
    send(connection, connection.wire->body(job.request.stream, job.arrival->response_size));
    job.arrival->body_sent = now();
    on_responded(connection);
  });
}

void ModelServer::on_responded(Connection& connection) {
  ++connection.responses;
  if (connection.close_announced != kNever) {
    if (connection.responses == connection.requests) end(connection, false);
  } else if (connection.responses == model_.requests_per_connection) {
    end(connection, model_.close == Close::kReset);
  } else {
    read_requests(connection);
  }
}

}  // namespace hello::simulation
