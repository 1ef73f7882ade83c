#include <fmt/format.h>
#include <bit>
#include <random>

#include "base/random.hpp"
#include "base/regex.hpp"
#include "base/text.hpp"
#include "workloads/common/http_workload.hpp"
#include "workloads/common/payload.hpp"
#include "workloads/http/stream.hpp"
#include "ws/client_settings.hpp"

namespace hello::load {
namespace {

namespace ws = http::ws;

ws::Opcode parse_message_type(std::string_view text) {
  return parse_choice(text, {"text", "binary"}) == 0 ? ws::Opcode::kText : ws::Opcode::kBinary;
}

Regex parse_pattern(std::string_view text) {
  return Regex(std::string(text));
}

constexpr Flag<parse_message_type> kMessageType{
    {"message_type", "text or binary. Default: text for a body in UTF-8, and otherwise binary."}};
constexpr Flag<size_in<1, 1024 * kMiB>> kFragmentSize{
    {"fragment_size", "Split each message into frames of this size. Default: one frame.", "",
     Option::kRecorded}};
constexpr Flag<parse_pattern> kIgnoreMessages{
    {"ignore_messages",
     "Regular expression for the messages that a service sends unasked, which are no replies.", "",
     Option::kRecorded}};

http::ClientRequest handshake_request(const RequestBasis& basis) {
  http::ClientRequest request = basis.request("GET");
  require(!request.headers.find("Sec-WebSocket-Extensions"),
          "--header: leave out Sec-WebSocket-Extensions: no extension is supported, compression included");
  // A command that was copied from a browser has these. The client writes its own.
  const http::Headers given = std::exchange(request.headers, {});
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::string name = to_lower(given[i].name);
    if (name != "upgrade" && name != "connection" && name != "sec-websocket-key" &&
        name != "sec-websocket-version") {
      request.headers.add(given[i].name, given[i].value);
    }
  }
  return request;
}

/// One message and its reply.
class RoundTrip final : public Request {
 public:
  RoundTrip(const RequestBasis& basis, Sender& sender, stats::FigureIndex messages)
      : Request(basis, sender), messages_(messages) {}

 private:
  void succeed(const Recorder::Success& success, TimePoint end) override {
    attempt.recorder().count(messages_, 1, end);
    Request::succeed(success, end);
  }

  const stats::FigureIndex messages_;
};

class WebSocketWorkload final : public HttpWorkload {
 public:
  explicit WebSocketWorkload(Planning& planning) : HttpWorkload(planning) {
    check_flags(planning);
    basis_.url.websocket = true;
    if (planning.named < Planning::Named::kUrl) basis_.url.target = "/ws";
    planning.aim_at(basis_.url);
    basis_.origins = Origins(basis_.url);
    plan_protocol(planning.arguments);
    planning.client.protocol = protocol_;
    if (planning.client.proxy) planning.client.proxy->always_tunnels = true;
    planning.config["expect_status"] = std::string("101");
    planning.config["message_type"] = std::string(is_text() ? "text" : "binary");

    message_ = {.target = basis_.url.target, .body = body_.view()};
    expectation_.statuses = StatusSet::none();
    if (body_.bytes) return;
    traits.checks_body = true;
    payloads_.emplace(planning);
    if (is_text()) payloads_->replace_bytes(as_letter);
  }

  std::unique_ptr<User> make_user(UserPlace) const override {
    if (payloads_) return std::make_unique<Echoes>(*this);
    return std::make_unique<RepeatingUser<RoundTrip>>(basis_, PreparedRequest{&message_, &expectation_},
                                                      messages_);
  }

  void end_run(stats::Result& result) override {
    const std::uint64_t count = protocol_->unasked_messages.exchange(0);
    if (count == 0) return;
    result.findings.push_back(
        {"unasked_messages",
         fmt::format(
             "{} of the server's messages answered none of ours{}. If the service sends such messages "
             "unasked, name them with --ignore_messages.",
             format_count(count),
             payloads_ ? "" : ", so others may have been taken for replies, which makes latencies too short"),
         payloads_ || checks_.checks_body() ? stats::Finding::Effect::kWarns
                                            : stats::Finding::Effect::kFails});
  }

 private:
  /// Sends stamped random messages, and expects each back.
  class Echoes final : public RequestUser<RoundTrip> {
   public:
    explicit Echoes(const WebSocketWorkload& workload)
        : RequestUser(workload.basis_, workload.messages_),
          workload_(workload),
          message_(workload.message_),
          expectation_(workload.expectation_) {}

    PreparedRequest prepare(std::uint64_t number) override {
      expectation_.body = message_.body = workload_.payloads_->all_different(number, stamp_);
      // Echoes are matched by their stamps. One flipped bit would turn a counter into another message's.
      Random random(workload_.run_id_ + number);
      stamp_ = std::bit_cast<Payloads::Stamp>(std::array{random.next(), random.next()});
      if (workload_.is_text()) std::ranges::transform(stamp_, stamp_.begin(), as_letter);
      return {&message_, &expectation_};
    }

   private:
    const WebSocketWorkload& workload_;
    http::ClientRequest message_;
    Expectation expectation_;
    Payloads::Stamp stamp_{};
  };

  /// Keeps 6 bits of the byte, as a character that needs no escape in JSON or XML.
  static char as_letter(char byte) {
    return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"[byte & 63];
  }

  bool is_text() const { return protocol_->message_type == ws::Opcode::kText; }

  void check_flags(const Planning& planning) const {
    require(!planning.client.http2, "--http2 does not go with a WebSocket: it is opened over HTTP/1.1");
    require(basis_.method.empty() || basis_.method == "GET",
            "--method does not go with a WebSocket: it is opened with GET");
    require(!planning.client.resend,
            "--resend does not go with a WebSocket: nothing says whether a message is safe to send twice");
    require(body_.bytes || !checks_.checks_body(),
            "--expect_body_contains and --expect_body_file check the reply to --body or --body_file; without "
            "those, each message must come back unchanged");
    require(!body_.bytes || checks_.checks_body() || planning.arguments.given(kIgnoreMessages),
            "any message from the server would pass for the reply to --body; say what a reply is with "
            "--expect_body_contains or --expect_body_file, or what is none with --ignore_messages");
  }

  void plan_protocol(const CommandLine& arguments) {
    const bool has_text_body = body_.bytes && is_utf8(*body_.bytes);
    protocol_->handshake = handshake_request(basis_);
    protocol_->pairing =
        body_.bytes ? ws::ClientSettings::Pairing::kOrder : ws::ClientSettings::Pairing::kEcho;
    protocol_->message_type =
        arguments.find(kMessageType).value_or(has_text_body ? ws::Opcode::kText : ws::Opcode::kBinary);
    require(!is_text() || !body_.bytes || has_text_body, "--message_type=text needs a body in UTF-8");
    if (checks_.body)
      protocol_->largest_reply = std::max<std::uint64_t>(protocol_->largest_reply, checks_.body->size());
    protocol_->fragment_size = arguments.find(kFragmentSize).value_or(UINT64_MAX);
    if (const std::optional<Regex> pattern = arguments.find(kIgnoreMessages))
      protocol_->is_ignored = [pattern](std::string_view message) { return pattern->occurs_in(message); };
  }

  const stats::FigureIndex messages_ = declare_messages(traits.figures);
  const std::shared_ptr<ws::ClientSettings> protocol_ = std::make_shared<ws::ClientSettings>();
  http::ClientRequest message_;
  Expectation expectation_ = checks_.expectation();
  std::optional<Payloads> payloads_;  ///< Empty if a body is given.
  const std::uint64_t run_id_ = std::uint64_t{std::random_device()()} << 32 | std::random_device()();
};

}  // namespace

/// Sends messages over WebSockets. A request is one message and its reply.
WorkloadKind websocket_workload() {
  return {"websocket",
          make_workload<WebSocketWorkload>,
          {kMessageType, kFragmentSize, kIgnoreMessages, kMethod, kPayloadSize, kBody, kBodyFile,
           kExpectBodyContains, kExpectBodyFile}};
}

}  // namespace hello::load
