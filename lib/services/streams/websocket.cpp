// /ws echoes each message of a WebSocket. Lags and faults apply to the messages, not to the handshake.

#include <algorithm>
#include <list>

#include "server/test_route.hpp"
#include "ws/server_session.hpp"

namespace hello::server {
namespace {

using http::ws::Message;
using http::ws::Opcode;

/// `reorder` holds an echo back this long at most. A client with one message in flight sends none to pass it.
constexpr Duration kLongestWaitToBePassed = std::chrono::milliseconds(50);

/// What the WebSockets of one event loop share.
struct EchoContext {
  RouteContext routes;
  Router& router;
};

class WebSocketEcho final : public http::ws::MessageHandler {
 public:
  /// `own_lag`, if set, replaces the server's.
  WebSocketEcho(http::ws::ServerSession& session, const EchoContext& context, std::optional<Duration> own_lag)
      : session_(session),
        context_(context),
        own_lag_(own_lag),
        timer_(context.routes.loop, [this] { send_due_answers(); }) {}

  void on_message(const Message& message) override {
    const RouteContext& routes = context_.routes;
    routes.counters.websocket_messages.add();
    const std::optional<Fault> fault = routes.faults->draw();
    const Duration lag = own_lag_ ? *own_lag_ : context_.router.draw_lag();
    const Duration interval = routes.message_interval;
    if (!fault && lag + interval == Duration::zero() && is_caught_up()) [[likely]]
      return session_.send(message);
    const TimePoint due = std::max(routes.loop.now() + lag, earliest_echo_);
    earliest_echo_ = due + interval;
    enqueue(message, due, fault);
  }

  /// A pong waits for the echoes before it, so it tells a client that those are lost rather than late.
  void on_ping(std::string_view payload) override {
    if (is_caught_up()) return session_.send({Opcode::kPong, payload});
    enqueue({Opcode::kPong, payload}, TimePoint(), std::nullopt);
  }

 private:
  struct Answer {
    Opcode opcode;
    std::string payload;
    TimePoint due;
    std::optional<Fault> fault;

    Message message() const { return {opcode, payload}; }
  };
  using Answers = std::list<Answer>;

  static std::size_t memory_for(std::string_view payload) { return sizeof(Answer) + payload.size(); }

  bool is_caught_up() const { return waiting_.empty() && !is_silent_; }

  void enqueue(const Message& message, TimePoint due, std::optional<Fault> fault) {
    if (is_silent_ || !session_.hold(memory_for(message.payload))) return;
    waiting_.push_back({message.opcode, std::string(message.payload), due, fault});
    if (waiting_.size() == 1 || waiting_.front().fault == Fault::kReorder) send_due_answers();
  }

  void send_due_answers() {
    const TimePoint now = context_.routes.loop.now();
    while (!waiting_.empty()) {
      Answer& oldest = waiting_.front();
      if (oldest.due > now) return timer_.start_at(oldest.due);
      if (oldest.fault == Fault::kReorder) {
        const auto next = std::find_if(std::next(waiting_.begin()), waiting_.end(),
                                       [](const Answer& answer) { return answer.opcode != Opcode::kPong; });
        const TimePoint next_due = next == waiting_.end() ? kNever : next->due;
        if (const TimePoint until = std::min(next_due, oldest.due + kLongestWaitToBePassed); until > now)
          return timer_.start_at(until);
        oldest.fault.reset();
        if (next_due <= now) {
          next->fault = Fault::kReorder;
          send(next);
        }
      }
      send(waiting_.begin());
    }
  }

  void send(Answers::iterator answer) {
    if (!is_silent_ && answer->fault && send_spoilt(*answer)) {
      context_.routes.faults->count(*answer->fault);
    } else if (!is_silent_) {
      session_.send(answer->message());
    }
    session_.release(memory_for(answer->payload));
    waiting_.erase(answer);
  }

  /// Returns false, and sends nothing, if the fault cannot change this echo.
  bool send_spoilt(Answer& echo) {
    switch (*echo.fault) {
      case Fault::kStale:
        return false;
      case Fault::kDrop:
        return true;
      case Fault::kCorrupt:
        if (echo.payload.empty()) return false;
        flip_a_bit(echo);
        session_.send(echo.message());
        return true;
      case Fault::kDuplicate:
        session_.send(echo.message());
        [[fallthrough]];
      case Fault::kReorder:  // This is the echo that passes the one before it.
        session_.send(echo.message());
        return true;
      case Fault::kWarning:
        session_.send({Opcode::kText, "The server is busy. Please try again later."});
        return true;
      case Fault::kTruncate:
        if (echo.payload.empty()) return false;
        session_.send_truncated(echo.message());
        break;
      case Fault::kOverload:
        session_.close({http::ws::CloseCode::kTryAgainLater, "overloaded, on purpose (--fault=overload)"});
        break;
      case Fault::kReset:
        session_.reset();
        break;
      case Fault::kStall:
        break;
    }
    is_silent_ = true;
    return true;
  }

  void flip_a_bit(Answer& echo) const {
    std::size_t place = context_.routes.faults->draw_below(echo.payload.size());
    // Text stays UTF-8 as long as no character's first byte of several is changed.
    if (echo.opcode == Opcode::kText && static_cast<unsigned char>(echo.payload[place]) >= 0xc0) ++place;
    echo.payload[place] ^= 1;
  }

  http::ws::ServerSession& session_;
  const EchoContext& context_;
  std::optional<Duration> own_lag_;
  Answers waiting_;  ///< In the order in which their messages came.
  net::Timer timer_;
  TimePoint earliest_echo_;  ///< For the next message: --message_interval after the last.
  bool is_silent_ = false;   ///< A fault has stalled or ended the connection.
};

void serve(http::Exchange& exchange, const EchoContext& context) {
  constexpr Duration kNotGiven = Duration::min();
  http::Response asked{.status = 101, .delay = kNotGiven};
  exchange.response().delay = {};
  try {
    apply_test_query(exchange.request().query, asked);
  } catch (const UsageError& error) {
    return exchange.refuse(400, error.what());
  }
  if (asked.status != 101) return exchange.refuse(asked.status, "the WebSocket is refused, as ?status asked");
  const auto own_lag = asked.delay == kNotGiven ? std::nullopt : std::optional(asked.delay);
  http::ws::accept(exchange, [&](http::ws::ServerSession& session) {
    return std::make_unique<WebSocketEcho>(session, context, own_lag);
  });
}

}  // namespace

void add_websocket_route(Router& router, const RouteContext& context) {
  if (!context.settings.test_routes) return;
  const auto shared = std::make_shared<const EchoContext>(EchoContext{context, router});
  router.add({.path = "/ws", .methods = {"GET"}, .serve = [shared](http::Exchange& exchange) {
                serve(exchange, *shared);
              }});
}

}  // namespace hello::server
