#include <fmt/format.h>
#include <atomic>
#include <random>

#include "base/files.hpp"
#include "base/text.hpp"
#include "workloads/chat/answer.hpp"
#include "workloads/chat/chat_bodies.hpp"
#include "workloads/common/http_workload.hpp"
#include "workloads/http/decodings.hpp"

namespace hello::load {
namespace {

constexpr TextFlag kModel{{"model", "The model to ask for. Default: none is named.", "", Option::kRecorded}};
constexpr TextFlag kPrompts{{"prompts",
                             "A file of prompts, one to a line, as text or JSON. Default: made up anew.", "",
                             Option::kFile}};
constexpr Flag<count_in<1, 10'000'000>> kMaxTokens{
    {"max_tokens", "The most tokens in each answer. Default: 128.", "", Option::kRecorded}};

/// The usual ShareGPT file has 670 MB.
constexpr std::size_t kLargestPromptFile = 1024 * kMiB;

/// Completes the URL, and reads the prompts.
ChatBodies::Settings plan_bodies(Planning& planning, const GivenBody& body) {
  // OpenAI's clients are given a base URL, so users have that at hand.
  std::string path(planning.basis.url.path_prefix());
  if (path.empty()) path = "/v1";
  if (path.ends_with("/v1")) planning.basis.url.set_path(path += "/chat/completions");

  ChatBodies::Settings settings{
      .takes_plain_prompt = path.ends_with("/completions") && !path.ends_with("/chat/completions"),
      .model = planning.arguments.find(kModel),
      .max_tokens = planning.arguments.find(kMaxTokens),
      .body = body.bytes,
      .host = planning.basis.url.host};
  if (const auto file = planning.arguments.find(kPrompts)) {
    settings.prompts = for_flag(kPrompts.name, [&] { return read_text_file(*file, kLargestPromptFile); });
    planning.digest.add("prompts", *settings.prompts);
    if (trim(*settings.prompts).substr(0, 1).find_first_of("[{") == 0)
      replace_lone_surrogates(*settings.prompts);
  }
  return settings;
}

class ChatWorkload final : public HttpWorkload {
 public:
  explicit ChatWorkload(Planning& planning)
      : HttpWorkload(planning),
        bodies_(plan_bodies(planning, body_)),
        expected_messages_(planning.arguments.find(kExpectMessages)),
        shard_(planning.load.shard) {
    check_room_for_streams(planning);
    basis_.url = planning.basis.url;
    request_ = basis_.request("POST", "application/json");
    if (!request_.headers.find("Accept")) request_.headers.add("Accept", "text/event-stream");
    expected_text_.statuses = {};
    traits.checks_body = true;
  }

  std::unique_ptr<User> make_user(UserPlace) const override { return std::make_unique<Asker>(*this); }

  void end_run(stats::Result& result) override {
    if (const std::uint64_t count = figures_.answers_without_usage.exchange(0)) {
      result.findings.push_back(
          {"tokens_unknown", fmt::format("{} of the answers had no `usage`, so their tokens are in no figure",
                                         format_count(count))});
    }
    const std::optional<std::size_t> prompts = bodies_.prompt_count();
    // The server's cache outlasts a step of a search, so the count does too.
    if (!prompts || sent_ <= shard_.share_of(*prompts)) return;
    result.findings.push_back(
        {"prompts_repeated",
         fmt::format("there were more requests than prompts ({}), so a prefix cache may flatter the time "
                     "to the first token; give more with --prompts",
                     format_count(*prompts))});
  }

 private:
  class Asker final : private ChatReader, public RequestUser<Answer> {
   public:
    explicit Asker(const ChatWorkload& workload)
        : ChatReader(workload.expected_messages_, workload.expected_text_, workload.bodies_.most_tokens()),
          RequestUser(workload.basis_, static_cast<ChatReader&>(*this), workload.figures_),
          workload_(workload),
          request_(workload.request_),
          random_(workload.seed_, workload.users_++) {}

    PreparedRequest prepare(std::uint64_t number) override {
      workload_.sent_.fetch_add(1, std::memory_order_relaxed);
      request_.body = http::Body(workload_.bodies_.body(number, random_, body_));
      reset();
      return {&request_, &workload_.expectation_};
    }

   private:
    const ChatWorkload& workload_;
    http::ClientRequest request_;
    std::string body_;
    Random random_;
  };

  const AnswerFigures figures_{traits.figures};
  const ChatBodies bodies_;
  const std::optional<std::uint64_t> expected_messages_;
  const Shard shard_;
  http::ClientRequest request_;
  const Expectation expectation_ = event_stream_expectation(checks_.statuses);
  Expectation expected_text_ = checks_.expectation();
  /// Not `--seed`, or a run would find the prompts of the run before it in the server's cache.
  std::uint64_t seed_ = std::random_device()();
  mutable std::atomic<std::uint64_t> users_ = 0;
  mutable std::atomic<std::uint64_t> sent_ = 0;
};

}  // namespace

/// Asks a language model for streamed completions, in OpenAI's form.
WorkloadKind chat_workload() {
  return {"chat", make_workload<ChatWorkload>,
          http_and_body_flags({kModel, kPrompts, kMaxTokens, kExpectMessages})};
}

}  // namespace hello::load
