#include <fmt/format.h>

#include <bit>
#include <random>

#include "base/errors.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "workloads/common/payload.hpp"
#include "workloads/common/repeating_user.hpp"
#include "ws/client_settings.hpp"

namespace hello::load {
namespace {

/// The WebSocket client delivers each reply as a response with this status.
StatusSet reply_status() {
  return StatusSet("101");
}

/// A message is no HTTP request. Its method is only a label, for `performance try`.
http::ClientRequest message_request(const http::Url& url) {
  return {.method = "MESSAGE", .target = url.target};
}

/// What both kinds of WebSocket traffic report.
class WebSocketWorkload : public Workload {
 public:
  explicit WebSocketWorkload(const http::Target& target)
      : websocket_(target.settings.websocket), message_(message_request(target.settings.url)) {}

  std::vector<stats::Warning> take_warnings() const final {
    std::vector<stats::Warning> warnings;
    http::ws::ClientSettings::Remarks& remarks = websocket_->remarks;
    if (const std::uint64_t count = remarks.unasked_messages.exchange(0)) {
      const bool by_order = websocket_->pairing == http::ws::ClientSettings::Pairing::kOrder;
      warnings.push_back(
          {"unasked_messages",
           fmt::format(
               "{} of the server's messages answered none of ours{}. If the service sends such messages "
               "unasked, name them with --ignore_messages.",
               format_count(count),
               by_order ? ", so others may have been taken for replies, which makes latencies too short"
                        : "")});
    }
    return warnings;
  }

 protected:
  std::shared_ptr<const http::ws::ClientSettings> websocket_;
  http::ClientRequest message_;
};

/// Sends stamped random messages, and expects each back.
class EchoedMessages final : public WebSocketWorkload {
 public:
  EchoedMessages(const WorkloadSettings& settings, const http::Target& target)
      : WebSocketWorkload(target),
        payloads_(settings),
        run_id_(std::uint64_t{std::random_device()()} << 32 | std::random_device()()),
        is_text_(websocket_->message_type == http::ws::Opcode::kText) {
    if (is_text_) payloads_.replace_bytes(as_letter);
  }

  std::unique_ptr<User> make_user(std::uint64_t) const override { return std::make_unique<Echoes>(*this); }
  bool checks_body() const override { return true; }
  void describe(stats::Config& config) const override {
    config["payload_size"] = static_cast<std::int64_t>(payloads_.size());
  }

 private:
  /// Keeps 6 bits of the byte, as a character that needs no escape in JSON or XML.
  static char as_letter(char byte) {
    return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"[byte & 63];
  }

  class Echoes final : public User {
   public:
    explicit Echoes(const EchoedMessages& workload)
        : workload_(workload), message_(workload.message_), expectation_{reply_status()} {}

    PreparedRequest prepare(std::uint64_t number) override {
      expectation_.body = message_.body = workload_.payloads_.all_different(number, stamp_);
      // Echoes are matched by their stamps. One flipped bit would turn a counter into another message's.
      Random random(workload_.run_id_ + number);
      stamp_ = std::bit_cast<Payloads::Stamp>(std::array{random.next(), random.next()});
      if (workload_.is_text_) std::ranges::transform(stamp_, stamp_.begin(), as_letter);
      return {&message_, &expectation_};
    }

   private:
    const EchoedMessages& workload_;
    http::ClientRequest message_;
    Expectation expectation_;
    Payloads::Stamp stamp_{};
  };

  Payloads payloads_;
  std::uint64_t run_id_;
  bool is_text_;
};

/// Sends one fixed message, and checks each reply with the `--expect` flags.
class FixedMessage final : public WebSocketWorkload {
 public:
  FixedMessage(const WorkloadSettings& settings, const http::Target& target)
      : WebSocketWorkload(target),
        body_(settings.body.value_or("")),
        expected_body_(settings.expected_body),
        expectation_{.statuses = reply_status(), .body_contains = settings.expected_text} {
    message_.body = http::Body(body_);
    if (expected_body_) expectation_.body = http::Body(*expected_body_);
  }

  std::unique_ptr<User> make_user(std::uint64_t) const override {
    return std::make_unique<RepeatingUser>(PreparedRequest{&message_, &expectation_});
  }
  bool checks_body() const override { return expectation_.body || !expectation_.body_contains.empty(); }

 private:
  std::string body_;
  std::optional<std::string> expected_body_;
  Expectation expectation_;
};

}  // namespace

/// Sends messages over WebSockets. A request is one message and its reply.
std::unique_ptr<Workload> make_websocket_workload(const WorkloadSettings& settings,
                                                  const http::Target& target) {
  if (!target.settings.websocket) throw UsageError("the websocket workload needs a target from make_plan");
  if (settings.body) return std::make_unique<FixedMessage>(settings, target);
  return std::make_unique<EchoedMessages>(settings, target);
}

}  // namespace hello::load
