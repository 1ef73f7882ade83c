// A user whose calls are answered by a stream of replies.

#include <fmt/format.h>

#include "grpc/fields.hpp"
#include "grpc/services.hpp"
#include "workloads/grpc/calls.hpp"
#include "workloads/grpc/reply_check.hpp"
#include "workloads/http/message_sequence.hpp"
#include "workloads/http/stream_reader.hpp"

namespace hello::load::grpc {
namespace {

namespace echo = http::grpc::echo;

/// What hello.Echo/Repeat's messages hold, read without the schema.
struct Repetition {
  explicit Repetition(std::string_view message) {
    http::grpc::FieldReader reader(message);
    while (const auto field = reader.next()) {
      if (field->number == echo::kText) text = field->bytes.value_or(text);
      if (field->number == echo::kPayload) payload = field->bytes.value_or(payload);
      if (field->number == echo::kSequence) sequence = field->integer.value_or(sequence);
    }
    is_well_formed = reader.is_well_formed();
  }

  std::string_view text;
  std::string_view payload;
  std::uint64_t sequence = 0;
  bool is_well_formed = false;
};

class StreamingUser final : private StreamReader, public RequestUser<Stream> {
 public:
  StreamingUser(const RequestBasis& basis, const Calls& calls, const StreamFigures& figures)
      : RequestUser(basis, static_cast<StreamReader&>(*this), figures),
        calls_(calls),
        replies_(*calls.method, calls.expected_texts) {}

  PreparedRequest prepare(std::uint64_t number) override {
    const std::size_t turn = number % calls_.in_turn.size();
    call_ = &calls_.in_turn[turn];
    reader_.reset();
    failure_.reset();
    received_ = 0;
    if (calls_.is_repeat) {
      asked_ = Repetition(std::string_view(call_->body).substr(http::grpc::kPrefixSize));
      sequence_ = {};
      sequence_.add(0);  // So that the first reply must be number 1.
    }
    return {&calls_.requests[turn], &calls_.expectation};
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override {
    // A stream that was cut off between two messages lacks its status, which says more than their count.
    if (std::optional<CheckFailure> failure = check_fields(response)) return failure;
    const bool expects_any = !call_->replies.empty() || !calls_.expected_texts.empty();
    if (received_ >= call_->reply_count.value_or(expects_any ? 1 : 0)) return std::nullopt;
    return CheckFailure{"missing", {expected_count(), fmt::format("{}, and then the end", received_)}};
  }

  StepAccount account() const override {
    StepAccount told = replies_.account(!call_->replies.empty());
    if (call_->reply_count)
      told.checks.push_back(fmt::format("{}, of which {} came", expected_count(), received_));
    return told;
  }

 private:
  Found read(std::string_view piece) override {
    Found found;
    while (const std::optional<std::string_view> reply = reader_.next(piece)) {
      ++found.messages;
      if (!failure_) failure_ = check_reply(*reply);
      ++received_;
    }
    if (reader_.error() && !failure_) failure_ = framing_failure(*reader_.error());
    found.is_broken = reader_.error() || has_too_many();
    return found;
  }

  std::optional<CheckFailure> check_reply(std::string_view reply) {
    const std::vector<std::string>& expected = call_->replies;
    if (calls_.is_repeat) {
      const Repetition got(reply);
      sequence_.add(got.sequence);
      if (got.is_well_formed && (got.text != asked_.text || got.payload != asked_.payload))
        return CheckFailure{"body_mismatch", {"the request's text and payload", replies_.shown(reply)}};
      if (got.is_well_formed && expected.empty() && calls_.expected_texts.empty()) return std::nullopt;
    }
    const std::uint64_t index = expected.size() == 1 ? 0 : received_;
    return replies_.check(reply, index < expected.size() ? &expected[index] : nullptr);
  }

  std::optional<CheckFailure> fault(bool has_ended) const override {
    if (failure_) return failure_;
    if (const auto cut = has_ended ? reader_.error_at_end() : std::nullopt) return framing_failure(*cut);
    if (std::optional<CheckFailure> failure = sequence_.fault()) return failure;
    if (has_too_many()) return CheckFailure{"body_mismatch", {expected_count(), "more than that"}};
    return std::nullopt;
  }

  bool must_end() const override { return call_->reply_count.has_value(); }

  bool has_too_many() const { return received_ > call_->reply_count.value_or(UINT64_MAX); }

  std::string expected_count() const {
    const std::uint64_t count = call_->reply_count.value_or(1);
    return fmt::format("{}{} message{}", call_->reply_count ? "" : "at least ", count, count == 1 ? "" : "s");
  }

  const Calls& calls_;
  const PlannedCall* call_ = nullptr;
  ReplyReader reader_;
  ReplyCheck replies_;
  Repetition asked_{""};
  MessageSequence sequence_;
  std::uint64_t received_ = 0;
  std::optional<CheckFailure> failure_;  ///< The first.
};

}  // namespace

std::unique_ptr<User> make_streaming_user(const RequestBasis& basis, const Calls& calls,
                                          const StreamFigures& figures) {
  return std::make_unique<StreamingUser>(basis, calls, figures);
}

}  // namespace hello::load::grpc
