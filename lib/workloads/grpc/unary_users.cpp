// Users whose calls have one reply.

#include "grpc/fields.hpp"
#include "grpc/services.hpp"
#include "workloads/common/payload.hpp"
#include "workloads/grpc/calls.hpp"
#include "workloads/grpc/reply_check.hpp"

namespace hello::load::grpc {
namespace {

class UnaryUser final : public User {
 public:
  explicit UnaryUser(const Calls& calls) : calls_(calls), replies_(calls.method, calls.expected_text) {}

  PreparedRequest prepare(std::uint64_t number) override {
    if (calls_.in_turn.size() > 1) turn_ = number % calls_.in_turn.size();
    return {&calls_.requests[turn_], &calls_.expectation};
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override {
    if (std::optional<CheckFailure> failure = check_fields(response)) return failure;
    http::grpc::MessageReader reader(kLargestReply);
    const std::optional<std::string_view> reply = reader.only_message(response.kept_body());
    if (!reply) return framing_failure(*reader.error());
    const std::vector<std::string>& expected = calls_.in_turn[turn_].replies;
    return replies_.check(*reply, expected.empty() ? nullptr : &expected.front());
  }

  StepAccount account() const override { return replies_.account(!calls_.in_turn[turn_].replies.empty()); }

 private:
  const Calls& calls_;
  std::size_t turn_ = 0;
  ReplyCheck replies_;
};

/// A message whose only field is `payload` has one encoding, so replies are compared as bytes while they
/// arrive, in constant memory.
class StampedEcho final : public Workload {
 public:
  StampedEcho(const WorkloadSettings& settings, const http::Url& url)
      : payloads_(settings),
        request_(request_for(settings, url, settings.grpc_method)),
        expectation_{.statuses = settings.expected_statuses, .keep_headers = true} {
    Payloads::Stamp stamp{};
    const std::string payload = payloads_.with_common_start(0, stamp).excerpt(0, payloads_.size());
    http::grpc::FieldWriter fields;
    if (!payload.empty()) fields.add(http::grpc::echo::kPayload, payload);
    http::grpc::append_message(body_, fields.message);
  }

  std::unique_ptr<User> make_user(std::uint64_t) const override { return std::make_unique<Echoes>(*this); }
  bool checks_body() const override { return true; }
  void describe(stats::Config& config) const override {
    config["payload_size"] = static_cast<std::int64_t>(payloads_.size());
  }

 private:
  class Echoes final : public User {
   public:
    explicit Echoes(const StampedEcho& workload)
        : payloads_(workload.payloads_), request_(workload.request_), expectation_(workload.expectation_) {
      const std::size_t stamp_size = std::min<std::uint64_t>(stamp_.size(), payloads_.size());
      expectation_.body = request_.body = http::Body(workload.body_).ending_in({stamp_.data(), stamp_size});
    }

    PreparedRequest prepare(std::uint64_t number) override {
      payloads_.with_common_start(number, stamp_);  // Both bodies end in the stamp.
      return {&request_, &expectation_};
    }

    std::optional<CheckFailure> check(const ResponseCheck& response) override {
      return check_fields(response);
    }

   private:
    const Payloads& payloads_;
    http::ClientRequest request_;
    Expectation expectation_;
    Payloads::Stamp stamp_{};
  };

  Payloads payloads_;
  http::ClientRequest request_;
  Expectation expectation_;
  std::string body_;
};

}  // namespace

std::unique_ptr<User> make_unary_user(const Calls& calls) {
  return std::make_unique<UnaryUser>(calls);
}

std::unique_ptr<Workload> make_stamped_echo(const WorkloadSettings& settings, const http::Url& url) {
  return std::make_unique<StampedEcho>(settings, url);
}

}  // namespace hello::load::grpc
