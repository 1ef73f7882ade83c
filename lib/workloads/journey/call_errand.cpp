#include "workloads/grpc/reply_check.hpp"
#include "workloads/journey/errand.hpp"

namespace hello::load::journey {
namespace {

/// A gRPC call. Its content is the reply as JSON, or an array of a stream's replies.
class CallErrand final : public Errand, private Request {
 public:
  explicit CallErrand(JourneyThread& thread) : Errand(thread), Request(thread.journey.basis, *this) {}

 private:
  Operation& prepare(PreparedRequest& prepared) override {
    http::ClientRequest& request = rendered_.request;
    method_ = &thread_.journey.method(order_->shape->call, prepared.origin, request);
    const std::vector<std::string> messages =
        method_->requests_from_json(order_->has_own_body ? order_->body : "{}");
    require(messages.size() == 1, "a call's json is one message");
    message_.clear();
    http::grpc::append_message(message_, messages.front());

    const http::Headers given = std::exchange(request.headers, {});
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (!iequals(given[i].name, "Content-Type")) request.headers.add(given[i].name, given[i].value);
    }
    request.headers.add("Content-Type", http::grpc::kContentType);
    add_default_header("te", "trailers");
    request.method = "POST";
    request.body = http::Body(message_);
    request.framing = http::BodyFraming::kChunked;
    expected_content_ = take_content_checks();
    rendered_.expectation.keep_body = http::grpc::kPrefixSize + grpc::kLargestReply + 1;
    prepared.first_channel = thread_.journey.first_channel(Route::kGrpc);
    Request::prepare(prepared);
    return *this;
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override {
    if (std::optional<CheckFailure> failure = grpc::check_fields(response)) return failure;
    content_.begin(expected_content_);
    content_.on_status(200);
    if (std::optional<CheckFailure> failure = decode(response)) return failure;
    if (const std::string_view cause = content_.verdict(); !cause.empty())
      return CheckFailure{cause, content_.explain()};
    return answer_with(content_);
  }

  std::optional<CheckFailure> decode(const ResponseCheck& response) {
    const bool is_stream = method_->streams_replies();
    grpc::ReplyReader reader;
    std::string_view body = response.kept_body();
    if (is_stream) content_.on_body("[");
    for (bool is_first = true; is_stream || is_first; is_first = false) {
      const std::optional<std::string_view> reply = is_stream ? reader.next(body) : reader.only_message(body);
      if (!reply) break;
      const std::optional<std::string> json = method_->reply_to_json(*reply);
      if (!json)
        return CheckFailure{"malformed",
                            {"a " + method_->reply_type(), "a message that cannot be decoded as one"}};
      if (!is_first) content_.on_body(",");
      content_.on_body(*json);
    }
    if (is_stream) content_.on_body("]");
    const std::optional<http::grpc::FramingError> error = reader.error_at_end();
    return error ? std::optional(grpc::framing_failure(*error)) : std::nullopt;
  }

  void push_answer(lua_State* lua, const ResponseCheck& content) override {
    push_reply(thread_, lua, order_->place, check_, content);
  }

  Duration waited(TimePoint now) const override { return now - attempt.record().due; }

  const grpc::Method* method_ = nullptr;
  std::string message_;
  Expectation expected_content_;
  ResponseCheck content_;
};

}  // namespace

std::unique_ptr<Errand> make_call_errand(JourneyThread& thread) {
  return std::make_unique<CallErrand>(thread);
}

}  // namespace hello::load::journey
