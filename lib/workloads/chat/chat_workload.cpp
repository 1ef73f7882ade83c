#include <fmt/format.h>

#include <atomic>
#include <random>

#include "engine/workload.hpp"
#include "workloads/chat/chat_bodies.hpp"
#include "workloads/chat/chat_reader.hpp"

namespace hello::load {
namespace {

class ChatWorkload final : public Workload {
 public:
  ChatWorkload(const WorkloadSettings& settings, const http::Url& url)
      : settings_(settings),
        request_(base_request(settings, url, "POST", "application/json")),
        expectation_(event_stream_expectation(settings.expected_statuses)),
        expected_text_{.body_contains = settings.expected_text} {
    if (!request_.headers.find("Accept")) request_.headers.add("Accept", "text/event-stream");
    if (settings_.expected_body) expected_text_.body = http::Body(*settings_.expected_body);
  }

  std::unique_ptr<User> make_user(std::uint64_t) const override { return std::make_unique<Asker>(*this); }
  bool checks_body() const override { return true; }

  std::vector<stats::Warning> take_warnings() const override {
    const std::optional<std::size_t> prompts = settings_.chat_bodies->prompt_count();
    // The server's cache outlasts a step of a search, so the count does too.
    if (!prompts || sent_ <= settings_.shard.share_of(*prompts)) return {};
    return {{"prompts_repeated",
             fmt::format("there were more requests than prompts ({}), so a prefix cache may flatter the time "
                         "to the first token; give more with --prompts",
                         format_count(*prompts))}};
  }

 private:
  class Asker final : public User {
   public:
    explicit Asker(const ChatWorkload& workload)
        : workload_(workload),
          request_(workload.request_),
          random_(workload.seed_, workload.users_++),
          reader_(workload.settings_.expected_messages, workload.expected_text_) {}

    PreparedRequest prepare(std::uint64_t number) override {
      workload_.sent_.fetch_add(1, std::memory_order_relaxed);
      request_.body = http::Body(workload_.settings_.chat_bodies->body(number, random_, body_));
      reader_.reset();
      return {.request = &request_, .expectation = &workload_.expectation_, .reader = &reader_};
    }

   private:
    const ChatWorkload& workload_;
    http::ClientRequest request_;
    std::string body_;
    Random random_;
    ChatReader reader_;
  };

  WorkloadSettings settings_;
  http::ClientRequest request_;
  Expectation expectation_;
  Expectation expected_text_;
  /// Not `--seed`, or a run would find the prompts of the run before it in the server's cache.
  std::uint64_t seed_ = std::random_device()();
  mutable std::atomic<std::uint64_t> users_ = 0;
  mutable std::atomic<std::uint64_t> sent_ = 0;
};

}  // namespace

/// Asks a language model for streamed completions, in OpenAI's form.
std::unique_ptr<Workload> make_chat_workload(const WorkloadSettings& settings, const http::Target& target) {
  return std::make_unique<ChatWorkload>(settings, target.settings.url);
}

}  // namespace hello::load
