// hello.Echo: Echo returns its request, and Repeat streams numbered copies of it.

#include <utility>

#include "grpc/fields.hpp"
#include "grpc/services.hpp"
#include "server/message_stream.hpp"
#include "services/grpc/call.hpp"

namespace hello::server::grpc {
namespace {

namespace echo = http::grpc::echo;

class Repetitions final : public MessageSource {
 public:
  Repetitions(http::Exchange& exchange, net::EventLoop& loop, const Call& call, bool is_endless)
      : text_(http::grpc::bytes_field(call.message, echo::kText)),
        payload_(http::grpc::bytes_field(call.message, echo::kPayload)),
        is_endless_(is_endless),
        deadline_(loop, [this, &exchange] { end(exchange, Code::kDeadlineExceeded, kTimedOut); }) {
    if (call.deadline != kNever) deadline_.start_at(call.deadline);
  }

  void append(std::uint64_t index, std::string& out) override {
    // The fields are written straight after the prefix, whose size is known only then.
    const std::size_t start = out.size();
    http::grpc::FieldWriter fields{std::move(out)};
    fields.message.append(http::grpc::kPrefixSize, '\0');
    fields.add(echo::kSequence, index + 1);
    if (!text_.empty()) fields.add(echo::kText, text_);
    if (!payload_.empty()) fields.add(echo::kPayload, payload_);
    out = std::move(fields.message);
    http::grpc::write_prefix(&out[start], out.size() - start - http::grpc::kPrefixSize);
  }

  bool corrupt(std::string& message) override {
    if (text_.empty() && payload_.empty()) return false;
    message.back() ^= 1;
    return true;
  }

  void finish(http::Exchange& exchange) override {
    is_endless_ ? end(exchange, Code::kUnavailable, kShuttingDown) : end(exchange, Code::kOk, {});
  }

 private:
  void end(http::Exchange& exchange, Code code, std::string_view cause) {
    if (!std::exchange(has_ended_, true)) end_stream(exchange, code, cause);
  }

  // Both are parts of the request's body.
  std::string_view text_;
  std::string_view payload_;
  bool is_endless_;
  bool has_ended_ = false;
  net::Timer deadline_;
};

void serve_echo(http::Exchange& exchange, const RouteContext& context) {
  if (!read_call(exchange, context.loop)) return;
  http::Response& response = exchange.response();
  response.body = http::Body(exchange.request().body);
  response.trailers.add(http::grpc::kStatusField, "0");
  context.faults->respond(exchange);
}

void serve_repeat(http::Exchange& exchange, const RouteContext& context) {
  const std::optional<Call> call = read_call(exchange, context.loop);
  if (!call) return;
  Pace pace{.interval = context.message_interval};
  if (const std::uint64_t count = http::grpc::integer_field(call->message, echo::kCount)) pace.count = count;
  stream_messages(exchange, context, pace,
                  std::make_unique<Repetitions>(exchange, context.loop, *call, !pace.count));
}

}  // namespace

void add_echo_service(Router& router, const RouteContext& context) {
  router.add({.path = std::string(echo::kEchoPath),
              .methods = {"POST"},
              .serve = [context](http::Exchange& exchange) { serve_echo(exchange, context); }});
  router.add({.path = std::string(echo::kRepeatPath),
              .methods = {"POST"},
              .serve = [context](http::Exchange& exchange) { serve_repeat(exchange, context); }});
}

}  // namespace hello::server::grpc
