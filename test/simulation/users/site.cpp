#include "site.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "script.hpp"
#include "witness.hpp"
#include "ws/server_session.hpp"

namespace hello::simulation::users {
namespace {

namespace ws = http::ws;

/// Plays the script of one request, and logs each piece as it leaves.
class Performance {
 public:
  Performance(net::EventLoop& loop, Trial& trial, const Tag& tag, std::function<void(Piece)> write)
      : loop_(loop),
        link_delay_(trial.job.link_delay),
        visit_(trial.groups[tag.group].visits[tag.visit]),
        turn_(tag.turn),
        script_(trial, visit_, turn_,
                std::ranges::count(visit_.turns[turn_].writes, Piece::kRedirect, &Write::piece), loop.now()),
        write_(std::move(write)) {
    visit_.turns[turn_].read_at = loop.now();
    await_next();
  }

  const Script& script() const { return script_; }
  void log(Piece piece) { visit_.turns[turn_].writes.push_back({loop_.now() + link_delay_, piece}); }

 private:
  void await_next() {
    line_ = script_.next();
    if (line_) timer_.start_after(line_->pause);
  }

  void perform() {
    const Piece piece = line_->piece;
    log(piece);
    await_next();
    const auto write = write_;  // The last piece may destroy this.
    write(piece);
  }

  net::EventLoop& loop_;
  const Duration link_delay_;
  Visit& visit_;
  const std::size_t turn_;
  Script script_;
  const std::function<void(Piece)> write_;
  std::optional<Script::Line> line_;
  net::Timer timer_{loop_, [this] { perform(); }};
};

struct Answerer final : http::StreamHandler {
  std::optional<Performance> performance;
};

void write_response(http::Exchange& exchange, Piece piece) {
  http::Response& response = exchange.response();
  response.content_type = "application/json";
  response.body = http::Body(piece == Piece::kReply ? R"({"state":"done"})" : R"({"state":"pending"})");
  if (piece == Piece::kError) response.status = 500;
  if (piece == Piece::kBreak) response.delivery = http::Response::Delivery::kReset;
  if (piece == Piece::kRedirect) {
    response.status = 302;
    response.headers.add("Location", "/moved");
  }
  exchange.respond();
}

std::string bytes_of(const Crowd& crowd, Piece piece) {
  if (piece == Piece::kErrorText) return "out of order\n";
  if (piece == Piece::kKeepAlive) return ": alive\n";
  if (crowd.traffic == Traffic::kGrpc) return std::string(5, '\0');
  if (crowd.traffic == Traffic::kEvents) return "data: news\n\n";
  if (piece == Piece::kMessage) return "data: {\"choices\":[{\"delta\":{}}]}\n\n";
  if (piece == Piece::kText) return "data: {\"choices\":[{\"delta\":{\"content\":\"word\"}}]}\n\n";
  const std::string usage = fmt::format("data: {{\"usage\":{{\"completion_tokens\":{}}}}}\n\n",
                                        crowd.messages * crowd.tokens_per_text);
  return "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n" +
         (crowd.tokens_per_text > 0 ? usage : "") + "data: [DONE]\n\n";
}

void write_to_stream(http::Exchange& exchange, const Crowd& crowd, Piece piece) {
  if (piece == Piece::kBreak) return exchange.cancel();
  if (piece != Piece::kEnd) return static_cast<void>(exchange.write(bytes_of(crowd, piece)));
  http::Headers trailers;
  if (crowd.traffic == Traffic::kGrpc) trailers.add("grpc-status", "0");
  exchange.finish(trailers);
}

class SocketHandler final : public ws::MessageHandler {
 public:
  SocketHandler(ws::ServerSession& session, net::EventLoop& loop, Trial& trial, std::uint64_t& open_sockets)
      : session_(session), loop_(loop), trial_(trial), open_sockets_(open_sockets) {
    ++open_sockets_;
  }
  ~SocketHandler() override { --open_sockets_; }

  void on_message(const ws::Message& message) override {
    const auto write = [&session = session_, opcode = message.opcode,
                        text = std::string(message.payload)](Piece piece) {
      if (piece == Piece::kBreak) return session.close({kInternalError, "out of order"});
      session.send({opcode, piece == Piece::kReply ? std::string_view(text) : "tick"});
    };
    performance_.emplace(loop_, trial_, Tag::parse(message.payload), write);
  }

  void on_ping(std::string_view payload) override { session_.send({ws::Opcode::kPong, payload}); }

 private:
  static constexpr ws::CloseCode kInternalError{1011};

  ws::ServerSession& session_;
  net::EventLoop& loop_;
  Trial& trial_;
  std::uint64_t& open_sockets_;
  std::optional<Performance> performance_;
};

}  // namespace

Site::Site(net::Simulation& simulation, Trial& trial)
    : trial_(trial),
      open_sockets_(trial.groups.size()),
      server_(simulation, [this](http::Exchange& exchange) { on_request(exchange); }) {}

void Site::on_request(http::Exchange& exchange) {
  const std::optional<std::string_view> header = exchange.request().headers.find(Tag::kHeader);
  if (!header) return on_handshake(exchange);
  const Tag tag = Tag::parse(*header);
  const Crowd& crowd = trial_.job.crowds[tag.group];
  auto answerer = std::make_unique<Answerer>();
  Performance& performance =
      answerer->performance.emplace(loop(), trial_, tag, [&exchange, &crowd](Piece piece) {
        crowd.has_streams() ? write_to_stream(exchange, crowd, piece) : write_response(exchange, piece);
      });
  const bool sends_head = crowd.has_streams() && !performance.script().is_silent();
  if (sends_head) {
    const bool is_error = performance.script().is_error_stream();
    exchange.response().status = is_error ? 500 : 200;
    exchange.response().content_type =
        crowd.traffic == Traffic::kGrpc ? "application/grpc" : "text/event-stream";
    performance.log(is_error ? Piece::kErrorHead : Piece::kHead);
  }
  exchange.stream(std::move(answerer), sends_head);
}

void Site::on_handshake(http::Exchange& exchange) {
  const std::size_t group = to_unsigned(exchange.request().path.substr(1)).value();
  Evidence& evidence = trial_.groups[group];
  if (open_sockets_[group] >= trial_.job.crowds[group].faults.most_sockets.value_or(UINT64_MAX)) {
    evidence.refusals.push_back(loop().now() + trial_.job.link_delay);
    return exchange.refuse(503, "too many sockets");
  }
  ++evidence.sockets_accepted;
  ws::accept(exchange, [this, group](ws::ServerSession& session) {
    return std::make_unique<SocketHandler>(session, loop(), trial_, open_sockets_[group]);
  });
}

}  // namespace hello::simulation::users
