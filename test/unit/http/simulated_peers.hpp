#pragma once

#include <deque>

#include "../simulated_server.hpp"
#include "http/client/http_client.hpp"

namespace hello::http {

/// A call that keeps all that it hears.
struct RecordedCall final : Call {
  void on_status(int code, TimePoint) override { status = code; }
  void on_field(std::string_view name, std::string_view value) override { headers.add(name, value); }
  void on_body(std::string_view piece) override { body += piece; }
  void on_trailer(std::string_view name, std::string_view value) override { trailers.add(name, value); }
  void on_complete(const Completion& how) override { completion = how; }
  void on_failure(const Failure& why) override { failure = why; }

  /// `complete`, a failure's cause, or `pending`.
  std::string outcome() const { return completion ? "complete" : failure ? failure->cause : "pending"; }

  ClientRequest message;
  int status = 0;
  Headers headers;
  Headers trailers;
  std::string body;
  std::optional<Completion> completion;
  std::optional<Failure> failure;
};

/// The real client, with one connection to a simulation's port 80.
class SimulatedClient final : HttpClient::Observer, ClientConnection::Observer {
 public:
  explicit SimulatedClient(net::Simulation& simulation, const ClientSettings& settings = {})
      : loop(simulation.make_loop()),
        client_(*loop, SimulatedServer::target(settings), HttpClient::Reopen::kAtOnce, *this),
        connection_(client_.add_connection(*this)) {
    client_.open_all();
  }

  RecordedCall& send(ClientRequest request = {}) {
    RecordedCall& call = calls_.emplace_back();
    call.message = std::move(request);
    call.message.headers.add("Host", "test");
    connection_.send(call, call.message);
    connection_.flush();
    return call;
  }

  ClientConnection& connection() { return connection_; }

  const std::unique_ptr<net::EventLoop> loop;
  int opened = 0;
  int failed_attempts = 0;
  std::vector<std::string> faults;  ///< The causes of those that no call was there to fail for.

 private:
  void on_opened(const Opening&, bool) override { ++opened; }
  void on_open_failed(const Failure&, bool) override { ++failed_attempts; }
  void on_progress(TimePoint) override {}
  void on_fault(const Failure& failure) override { faults.emplace_back(failure.cause); }
  void on_open_failed(const Failure&, TimePoint) override {}

  std::deque<RecordedCall> calls_;
  HttpClient client_;
  ClientConnection& connection_;
};

/// One end of a connection whose bytes a test writes by hand.
struct RawPeer final : net::Transport::Handler {
  explicit RawPeer(net::EventLoop& loop) : transport(loop, *this) {}

  void connect() { transport.connect(SimulatedServer::target().endpoints.front(), nullptr, nullptr, {}); }
  void write(std::string_view bytes) {
    transport.output().append(bytes);
    transport.flush();
  }

  void on_secured() override {}
  std::size_t on_data(std::string_view bytes) override {
    received += bytes;
    return bytes.size();
  }
  void on_writable() override {}
  void on_end(const net::TransportEnd&) override { ended_at = transport.loop().now(); }

  net::Transport transport;
  std::string received;
  std::optional<TimePoint> ended_at;
};

}  // namespace hello::http
