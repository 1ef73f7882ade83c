#include "base/text.hpp"
#include "json/document.hpp"
#include "workloads/journey/errand.hpp"

namespace hello::load::journey {
namespace {

/// Asks a language model for a streamed answer. Its content is the answer's text.
class ChatErrand final : public Errand {
 public:
  explicit ChatErrand(JourneyThread& thread)
      : Errand(thread), answer_(thread.journey.basis, *this, reader_, thread.answer_figures()) {}

 private:
  Operation& prepare(PreparedRequest& prepared) override {
    std::optional<json::Value> body = order_->has_own_body ? json::try_parse(order_->body) : std::nullopt;
    require(body && body->is_object(),
            R"(a chat needs its messages, like json = {messages = {{role = "user", content = "Hi"}}})");
    body->set("stream", json::boolean(true));
    if (body->find("stream_options") == nullptr)
      body->member("stream_options").set("include_usage", json::boolean(true));
    rendered_.request.body = http::Body(order_->body = body->dump());
    add_default_header("Accept", "text/event-stream");
    expected_text_ = take_content_checks();
    rendered_.expectation.headers.push_back({"Content-Type", "text/event-stream"});
    std::optional<std::uint64_t> most_tokens;
    for (const char* name : {"max_tokens", "max_completion_tokens"}) {
      const json::Value* limit = body->find(name);
      // Some servers take 0 for no limit.
      if (const auto tokens = limit != nullptr ? to_unsigned(limit->text) : std::nullopt; tokens > 0U)
        most_tokens = std::max(most_tokens, tokens);
    }
    reader_.set_most_tokens(most_tokens);
    reader_.reset();
    answer_.prepare(prepared);
    return answer_;
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override {
    response_ = &response;
    return answer_with(reader_.text());
  }

  void push_answer(lua_State* lua, const ResponseCheck& content) override {
    push_reply(thread_, lua, order_->place, *response_, content);
  }

  Duration waited(TimePoint now) const override { return now - answer_.attempt.record().due; }

  Expectation expected_text_;
  ChatReader reader_{std::nullopt, expected_text_};
  Answer answer_;
  const ResponseCheck* response_ = nullptr;
};

}  // namespace

std::unique_ptr<Errand> make_chat_errand(JourneyThread& thread) {
  return std::make_unique<ChatErrand>(thread);
}

}  // namespace hello::load::journey
