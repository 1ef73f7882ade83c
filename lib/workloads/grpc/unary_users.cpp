// Users whose calls have one reply.

#include "grpc/fields.hpp"
#include "grpc/services.hpp"
#include "workloads/common/payload.hpp"
#include "workloads/grpc/calls.hpp"
#include "workloads/grpc/reply_check.hpp"

namespace hello::load::grpc {
namespace {

class UnaryUser final : public RequestUser<> {
 public:
  UnaryUser(const RequestBasis& basis, const Calls& calls)
      : RequestUser(basis), calls_(calls), replies_(*calls.method, calls.expected_texts) {}

  PreparedRequest prepare(std::uint64_t number) override {
    if (calls_.in_turn.size() > 1) turn_ = number % calls_.in_turn.size();
    return {&calls_.requests[turn_], &calls_.expectation};
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override {
    if (std::optional<CheckFailure> failure = check_fields(response)) return failure;
    ReplyReader reader;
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

class EchoingUser final : public RequestUser<> {
 public:
  EchoingUser(const RequestBasis& basis, const StampedEchoes& echoes)
      : RequestUser(basis),
        payloads_(echoes.payloads),
        request_(echoes.request),
        expectation_(echoes.expectation) {
    const std::size_t stamp_size = std::min<std::uint64_t>(stamp_.size(), payloads_.size());
    expectation_.body = request_.body = http::Body(echoes.body).ending_in({stamp_.data(), stamp_size});
  }

  PreparedRequest prepare(std::uint64_t number) override {
    payloads_.with_common_start(number, stamp_);  // Both bodies end in the stamp.
    return {&request_, &expectation_};
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override { return check_fields(response); }

 private:
  const Payloads& payloads_;
  http::ClientRequest request_;
  Expectation expectation_;
  Payloads::Stamp stamp_{};
};

}  // namespace

std::unique_ptr<User> make_unary_user(const RequestBasis& basis, const Calls& calls) {
  return std::make_unique<UnaryUser>(basis, calls);
}

StampedEchoes::StampedEchoes(Planning& planning, const CallSettings& settings)
    : payloads(planning),
      request(request_for(settings.basis, settings.method)),
      expectation{.statuses = settings.checks.statuses, .keep_headers = true} {
  Payloads::Stamp stamp{};
  const std::string payload = payloads.with_common_start(0, stamp).excerpt(0, payloads.size());
  http::grpc::FieldWriter fields;
  if (!payload.empty()) fields.add(http::grpc::echo::kPayload, payload);
  http::grpc::append_message(body, fields.message);
}

std::unique_ptr<User> make_echoing_user(const RequestBasis& basis, const StampedEchoes& echoes) {
  return std::make_unique<EchoingUser>(basis, echoes);
}

}  // namespace hello::load::grpc
